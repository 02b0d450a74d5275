"""The names of picture files, and the pictures that a folder or a pattern means."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from anchorviz.files.reading import AnyPath

PICTURE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".webp",
    ".avif",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".ppm",
    ".pgm",
    ".jp2",
    ".heic",
    ".heif",
)
# What our commands add to a picture's name.
_FIGURE_ENDINGS = ("_anchors", "_compare", "_match", "_detections")
_SPLIT_FOLDER = re.compile(r"(?:^|[/\\])(train|val|test)(?:id|idation|ing)?\d*(?=[/\\])", re.IGNORECASE)


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


def base_name(name: str) -> str:
    """The last part of a path written on any system."""
    return name.rpartition("/")[2].rpartition("\\")[2]


def stem_of(name: str) -> str:
    """Without folders and a picture extension; other dots belong to the name."""
    name = base_name(name)
    return name.rpartition(".")[0] if is_picture(name) else name


def is_named_after(label_file: str, picture: str) -> bool:
    """As a file that labels only that picture is."""
    return base_name(label_file).rpartition(".")[0] == stem_of(picture)


def split_in(path: str) -> str | None:
    """train, val or test, if a folder on the path is named after one.

    >>> split_in("coco/Validation2017/1.jpg")
    'val'
    """
    found = _SPLIT_FOLDER.findall(path)
    return found[-1].lower() if found else None


def figure_names(pictures: Iterable[str]) -> set[str]:
    """The names, without extension, that our own figures of these pictures have."""
    stems = {Path(picture).stem for picture in pictures}
    return {stem + ending for stem in stems for ending in _FIGURE_ENDINGS}


def pictures_in(folder: AnyPath) -> list[str]:
    """Their names, sorted and without hidden ones. A folder that cannot be read has none."""
    if not os.path.isdir(folder) or not os.access(folder, os.R_OK):
        return []
    return sorted(name for name in os.listdir(folder) if is_picture(name) and not name.startswith("."))


def expand(argument: str) -> list[str]:
    """A folder's pictures, a pattern's, or the one name as it stands."""
    if os.path.isdir(argument):
        return [os.path.join(argument, name) for name in pictures_in(argument)]
    if os.path.exists(argument) or not re.search(r"[*?]|\[.+]", argument):
        return [argument]
    return sorted(filter(is_picture, glob.glob(argument, recursive=True)))


def swap_folder(path: str, old: tuple[str, ...], new: str) -> str:
    """The path with its last folder called one of `old` renamed, as YOLO pairs `images` with `labels`."""
    parts = path.split(os.sep)
    places = [place for place, part in enumerate(parts) if part.lower() in old]
    if places:
        last = places[-1]
        parts[last] = new.capitalize() if parts[last].istitle() else new
    return os.sep.join(parts)
