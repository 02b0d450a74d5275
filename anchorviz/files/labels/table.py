"""CSV, with columns found by name."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from anchorviz.errors import AnchorvizError
from anchorviz.files.finding import is_picture
from anchorviz.files.labels.collector import Collector, Numbering, to_number
from anchorviz.files.reading import EncodingError, unreadable

# Header names, best first, in lower case and without punctuation.
_NAMES = {
    "image": "filename imagename imagepath imagefile filepath file image imageid img imgname imgpath path frame",
    "class": "classname class labelname label categoryname category celltype type name classid categoryid",
    "xmin": "xmin x1 left minx bboxx bboxleft x0 x",
    "ymin": "ymin y1 top miny bboxy bboxtop y0 y",
    "xmax": "xmax x2 right maxx",
    "ymax": "ymax y2 bottom maxy",
    "cx": "xcenter cx centerx xcentre centrex xc",
    "cy": "ycenter cy centery ycentre centrey yc",
    "w": "bboxwidth boxwidth bboxw w width",
    "h": "bboxheight boxheight bboxh h height",
    "width": "imagewidth imgwidth imgw width",
    "height": "imageheight imgheight imgh height",
    "crowd": "iscrowd isgroupof",
}
_BOX_FORMS = (("xmin", "ymin", "xmax", "ymax"), ("cx", "cy", "w", "h"), ("xmin", "ymin", "w", "h"))
_HEADER_WITHIN_LINES = 30
_ROWS_AT_ONCE = 2000
# Shares of a side may poke out a little; pixel boxes are never all this small.
_NORMALIZED_BELOW = 1.5


def find_header(lines: Sequence[str]) -> tuple[int, str, dict[str, int]] | None:
    """The header's line, the separator and the columns. Titles may stand above it."""
    for number, line in enumerate(lines):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:10_000].strip("\r\n")], delimiter=separator, skipinitialspace=True), [])
            names = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]
            if "x0" in names and "x2" not in names:
                names = [{"x1": "x2", "y1": "y2"}.get(name, name) for name in names]
            found = {
                role: names.index(known[0])
                for role, spellings in _NAMES.items()
                if (known := [name for name in spellings.split() if name in names])
            }
            form = next((form for form in _BOX_FORMS if found.keys() >= set(form)), None)
            if form and "image" in found:
                others = {role: found[role] for role in ("image", "class", "width", "height", "crowd") if role in found}
                box = {role: found[role] for role in form}
                return (
                    number,
                    separator,
                    {role: at for role, at in others.items() if at not in box.values()} | box,
                )
    return None


def read_table(path: str, labels: Collector) -> None:
    try:
        with open(path, "rb") as file:
            encoding = labels.encoding or json.detect_encoding(file.peek(4)[:4])
            _Table(path, labels).read(io.TextIOWrapper(file, encoding, newline=""))
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeError:
        raise EncodingError(path, labels.encoding) from None
    except csv.Error as error:
        raise AnchorvizError(f"{path} is not valid CSV: {error}") from None


class _Table:
    def __init__(self, path: str, labels: Collector) -> None:
        self.path, self.labels = path, labels
        self.picture_number = Numbering()
        self.sizes: list[list[float]] = []
        # Per mark: a value such as 1,234 or 1.234; and the marks that some other value shows to be decimal.
        self.ambiguous: dict[str, str] = {}
        self.decimal_marks: set[str] = set()
        self.separator = ","

    def read(self, text: TextIO) -> None:
        labels = self.labels
        chunks = [self._columns(columns) for columns in self._chunks(text)]
        # A point is the usual decimal mark, except in the places that separate with semicolons.
        is_doubtful = {",": True, ".": self.separator == ";" or "," in self.decimal_marks}
        for mark, value in self.ambiguous.items():
            if is_doubtful[mark] and mark not in self.decimal_marks:
                raise AnchorvizError(
                    f"{self.path}: the {mark!r} in {value} may mark decimals or thousands; "
                    "save the numbers without a thousands separator"
                )
        largest = [np.nanmax(np.abs(boxes), axis=1, initial=0) for boxes, *_ in chunks]
        # A few stray rows must not decide what all the others mean.
        normalized = 2 * sum(int(((row > 0) & (row < _NORMALIZED_BELOW)).sum()) for row in largest) > sum(
            map(len, largest)
        )
        first = len(labels.pictures)
        for name, (height, width) in zip(self.picture_number, self.sizes, strict=True):
            labels.add_picture(name, self.path, height, width, normalized)
        for boxes, picture, classes, is_crowd in chunks:
            labels.crowds += (np.flatnonzero(is_crowd) + len(labels.picture)).tolist()
            labels.boxes.frombytes(boxes.tobytes())
            labels.picture.frombytes((picture + first).tobytes())
            labels.classes.frombytes(classes.tobytes())

    def _chunks(self, text: TextIO) -> Iterator[dict[str, Sequence[str]]]:
        top = [text.readline() for _ in range(_HEADER_WITHIN_LINES)]
        if not (header := find_header(top)):
            raise AnchorvizError(
                f"{self.path} has no header that names the picture and the box; "
                "start it with filename,class,xmin,ymin,xmax,ymax (in any order)"
            )
        number, self.separator, places = header
        text.seek(0)
        rows = csv.reader(islice(text, number, None), delimiter=self.separator, skipinitialspace=True)
        titles, first = next(rows), places.get("xmin", places.get("cx", 0))
        while chunk := list(islice(rows, _ROWS_AT_ONCE)):
            # Without a first coordinate, a row is a total or a remark, unless it lists a picture or more numbers.
            chunk = [
                row for row in chunk if row != titles and ((len(row) > first and row[first]) or _is_entry(row, places))
            ]
            if any(len(row) > len(titles) and any(row[len(titles) :]) for row in chunk):
                # Its values have slid into other columns, so none can be trusted.
                chunk = [
                    row[: places["image"] + 1] + ["?"] * len(titles) if any(row[len(titles) :]) else row
                    for row in chunk
                ]
            columns = list(zip_longest(titles, *chunk, fillvalue=""))
            yield {role: columns[place][1:] for role, place in places.items()}

    def _columns(self, columns: dict[str, Sequence[str]]) -> tuple[NDArray[np.generic], ...]:
        form = next(form for form in _BOX_FORMS if columns.keys() >= set(form))
        boxes = np.stack([self._numbers(columns[role]) for role in form], 1)
        with np.errstate(invalid="ignore", over="ignore"):
            if "cx" in form:
                boxes[:, :2] -= boxes[:, 2:] / 2
            if "w" in form:
                boxes[:, 2:] += boxes[:, :2]
            boxes = boxes.astype(np.float32)
        picture = np.array([self.picture_number[name.strip()] for name in columns["image"]], np.int32)
        numbers, rows = np.unique(picture, return_index=True)
        rows = rows[numbers >= len(self.sizes)]
        sides = [[columns[role][row] if role in columns else "0" for row in rows] for role in ("height", "width")]
        self.sizes += np.stack([self._numbers(side) for side in sides], 1).tolist()
        names = columns.get("class") or [""] * len(picture)
        classes = np.array([self.labels.class_number[name] for name in names], np.int32)
        crowd = columns.get("crowd")
        is_crowd = np.isin(np.char.lower(crowd), ("1", "1.0", "true", "yes")) if crowd else np.zeros(len(picture), bool)
        # A row without any coordinate lists a picture that has no objects.
        is_box = np.ones(len(picture), bool)
        for row in np.flatnonzero(np.isnan(boxes).all(1)).tolist():
            is_box[row] = any(columns[role][row].strip() for role in form)
        return boxes[is_box], picture[is_box], classes[is_box], is_crowd[is_box]

    def _numbers(self, cells: Sequence[str]) -> NDArray[np.float64]:
        joined = "\n".join(cells)
        for mark in {",", "."} - self.decimal_marks:
            for cell in (cell.strip() for cell in cells if mark in cell) if mark in joined else ():
                if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}", cell):
                    self.ambiguous.setdefault(mark, cell)
                elif re.search(rf"\d*[{mark}]\d+$", cell):
                    self.decimal_marks.add(mark)
                    break
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return np.array([_spreadsheet_number(cell) for cell in cells])


def _is_entry(row: list[str], places: dict[str, int]) -> bool:
    cells = {role: row[place].strip() for role, place in places.items() if place < len(row)}
    return is_picture(cells.get("image", "")) or any(cells.get(role) for form in _BOX_FORMS for role in form)


def _spreadsheet_number(cell: str) -> float:
    cell = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    if "," in cell and "." in cell:
        cell = cell.replace("," if cell.index(",") < cell.index(".") else ".", "")
    return to_number(cell)
