"""Label files of every format, recognised without a flag."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from anchorviz.errors import AnchorvizError, UsageError, unknown
from anchorviz.files.dataset import Dataset
from anchorviz.files.finding import PictureFinder, is_picture
from anchorviz.files.labels.coco import read_coco
from anchorviz.files.labels.collector import Collector
from anchorviz.files.labels.table import find_header, read_table
from anchorviz.files.labels.voc import read_voc
from anchorviz.files.labels.yolo import looks_like_rows, names_near, pair_with_pictures, read_yolo
from anchorviz.files.labels.yolo_sets import names_in, read_described, read_list
from anchorviz.files.reading import AnyPath, check_encoding, read_text, unreadable, walk
from anchorviz.spec import checks

_DESCRIPTIONS = (".yaml", ".yml", ".data")
_READERS = {".xml": read_voc, ".json": read_coco, ".csv": read_table, ".tsv": read_table}
# For a folder, in order of preference: a format's extension, and how its files begin.
_FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "Pascal VOC": (".xml", lambda start: "<annotation" in start),
    "COCO": (".json", lambda start: re.search('"(images|annotations|licenses)"', start)),
    "YOLO": (".txt", looks_like_rows),
    "CSV": (".csv", lambda start: find_header(start.splitlines()[:30])),
}


def read_dataset(
    path: AnyPath,
    *,
    split: str | None = None,
    encoding: str | None = None,
    keep_crowd: bool = False,
    size_hw: tuple[int, int] | None = None,
    images: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Dataset:
    """COCO, Pascal VOC, YOLO or CSV labels, from a file or a folder.

    `size_hw` is the size of the pictures whose labels give none. Without it their headers are read, from
    `images` or the usual folders. What was left out is counted in `.skipped` and told in `.notes`.
    """
    check_encoding(encoding)
    if images and not os.path.isdir(images):
        raise AnchorvizError(f"--images {images} is not a folder")
    size_hw = size_hw and checks.picture_size(*size_hw)
    labels, path = Collector(encoding, PictureFinder(images), progress), Path(path)
    try:
        path.stat()
    except OSError as error:
        raise unreadable(path, error) from None
    if path.is_dir():
        _read_folder(path, labels, split)
    elif path.suffix.lower() in _DESCRIPTIONS:
        read_described(path, labels, split)
    elif split:
        raise UsageError(f"--split picks from a data.yaml or a folder, and {path} is a single file")
    else:
        _read_file(path, labels)
    return labels.validate(str(path), keep_crowd, size_hw)


def _read_file(path: Path, labels: Collector) -> None:
    if read := _READERS.get(path.suffix.lower()):
        return read(str(path), labels)
    if path.suffix.lower() not in (".txt", ".list"):
        raise UsageError(
            f"{path} is no label file; give COCO .json, VOC .xml, YOLO data.yaml or .txt, .csv, or a folder"
        )
    lines = read_text(path, labels.encoding).splitlines()[:30]
    if find_header(lines):
        return read_table(str(path), labels)
    if any(is_picture(line.strip()) for line in lines):
        return read_list(path, labels)
    return read_yolo({str(path): None}, names_near(path, labels.encoding), labels)


def _read_folder(folder: Path, labels: Collector, split: str | None) -> None:
    if described := _description_in(folder):
        return read_described(described, labels, split)
    files = walk(folder)
    by_format = {name: [file for file in files if file.lower().endswith(form[0])] for name, form in _FORMATS.items()}
    present = [name for name, (_, begins) in _FORMATS.items() if any(begins(_start(file)) for file in by_format[name])]
    if not present:
        raise AnchorvizError(f"no boxes in {folder}: looked in it and below for COCO, Pascal VOC, YOLO and CSV labels")
    chosen = present[0]
    if len(present) > 1:
        labels.notes.append(f"read the {chosen} labels in {folder}; it also holds {', '.join(present[1:])} files")
    if chosen == "YOLO":
        pairs = pair_with_pictures(_of_split(files, folder, split))
        return read_yolo(pairs, _folder_names(folder, labels), labels)
    listed = _voc_split(by_format["YOLO"], by_format[chosen], split) if chosen == "Pascal VOC" and split else None
    read = _READERS[_FORMATS[chosen][0]]
    return labels.read_each(listed or _of_split(by_format[chosen], folder, split), partial(read, labels=labels))


def _description_in(folder: Path) -> Path | None:
    candidates = sorted(folder.glob("*.y*ml"), key=lambda path: (path.stem != "data", path.name))
    return next((path for path in candidates if re.search(r"(?m)^\W*(train|val)\W*:", _start(path))), None)


def _folder_names(folder: Path, labels: Collector) -> dict[int, str]:
    """A folder inside a dataset takes its class names from the data.yaml above it."""
    above = (_description_in(parent) for parent in folder.absolute().parents[:2])
    described = next(filter(None, above), None)
    return names_near(folder, labels.encoding) or (names_in(described, labels) if described else {})


def _start(path: AnyPath) -> str:
    """Enough of a file to tell its format, in any encoding that keeps ASCII letters."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read(1 << 16).replace(b"\0", b"").decode("ascii", "ignore")
    return ""


def _voc_split(lists: list[str], files: list[str], split: str) -> list[str] | None:
    sets = [file for file in lists if Path(file).parent.name == "Main" and "_" not in Path(file).stem]
    if not sets:
        return None
    if not (chosen := [file for file in sets if Path(file).stem == split.lower()]):
        raise unknown("split", split, sorted({Path(file).stem for file in sets}))
    stems = {(Path(file).parents[2], stem) for file in chosen for stem in read_text(file).split()}
    return [file for file in files if (Path(file).parent.parent, Path(file).stem) in stems]


def _of_split(files: list[str], folder: Path, split: str | None) -> list[str]:
    """Those whose path below the folder has the split as a word: train/, instances_train2017.json."""
    if not split:
        return files
    word = re.compile(rf"(?<![a-z])({'val|valid' if split in ('val', 'valid') else re.escape(split)})(?![a-z])", re.I)
    if chosen := [file for file in files if word.search(file, len(str(folder)))]:
        return chosen
    raise UsageError(f"nothing in {folder} is named after the split {split!r}")
