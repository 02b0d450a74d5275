"""VisDrone's own text: rows of left, top, width, height, score, category, truncation and occlusion.

A file labels one picture. For video it labels one sequence, and each row starts with its frame and a track.
"""

import re
from pathlib import Path

from anchorviz.datasets.collector import Collector
from anchorviz.datasets.formats.documents import WrongForm
from anchorviz.datasets.formats.format import Format, first_rows, mostly
from anchorviz.datasets.notations import UNREADABLE
from anchorviz.files.reading import read_text

_CLASSES = (
    "ignored",
    "pedestrian",
    "people",
    "bicycle",
    "car",
    "van",
    "truck",
    "tricycle",
    "awning-tricycle",
    "bus",
    "motor",
    "others",
)
_NUMBER = r"-?\d++(?:\.\d*+)?+"
_ROW = re.compile(
    r"(?:(?P<frame>\d+),-?\d+,)?"
    rf"(?P<left>{_NUMBER}),(?P<top>{_NUMBER}),(?P<width>{_NUMBER}),(?P<height>{_NUMBER}),"
    r"(?P<score>[01])(?:\.0+)?,(?P<category>\d|1[01])(?:\.0+)?,[0-2.]+,[0-2.]*,?"
)


def _plain(text: str) -> str:
    """Without what a spreadsheet may have made of it."""
    has_other_separator = text.count(";") + text.count("\t") > text.count(",")
    if has_other_separator:
        text = text.replace(",", ".")
    return text.replace(";", ",").replace("\t", ",").replace('"', "").replace(" ", "")


def _recognises(start: str) -> bool:
    return mostly(first_rows(_plain(start)), _ROW.fullmatch)


def _read(path: str, labels: Collector) -> None:
    lines = _plain(read_text(path, labels.encoding)).split()
    rows = [row for row in map(_ROW.fullmatch, lines) if row]
    if lines and not rows:
        raise WrongForm(f"{path} is not VisDrone's text: no row has its 8 columns")
    first_picture = len(labels.pictures)
    # The rows of a single picture have no frame.
    picture_of_frame: dict[str | None, int] = {}
    if not rows or rows[0]["frame"] is None:
        picture_of_frame[None] = labels.add_own_picture(path, "")
    for row in rows:
        frame, left, top, width, height, score, category = row.groups()
        if frame not in picture_of_frame:
            picture_of_frame[frame] = labels.add_picture(f"sequences/{Path(path).stem}/{frame!s:0>7}.jpg", path)
        x, y = float(left), float(top)
        box = x, y, x + float(width), y + float(height)
        is_ignored = score == "0" or category == "0"
        labels.add_box(picture_of_frame[frame], _CLASSES[int(category)], box, is_ignored)
    if len(rows) < len(lines):
        damaged = sum(map(_is_meant_as_a_row, lines)) - len(rows)
        for _ in range(damaged):
            labels.add_box(first_picture, "", UNREADABLE)


def _is_meant_as_a_row(line: str) -> bool:
    """A line with hardly any numbers is a title."""
    return len(re.findall(r"\d,", line)) > 3


FORMAT = Format(name="VisDrone", suffixes=(".txt",), recognises=_recognises, read_file=_read)
