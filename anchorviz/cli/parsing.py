"""Numbers and lists as people type them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from anchorviz.detector import checks
from anchorviz.detector.changes import Change
from anchorviz.detector.checks import Xyxy
from anchorviz.detector.overrides import SizedGrid
from anchorviz.errors import UsageError

_BRACKETS = "[](){}【】"
_SEPARATORS = r"[\s,;、]+"
# What may stand between a box's numbers.
_GAP = r"\s,;，；、\[\]()（）"
_BOX_AND_LABEL = re.compile(
    rf"""
    (?P<numbers> (?: [{_GAP}]* [^{_GAP}]+ (?![^{_GAP}]) ){{4}} )  # four whole words
    [\s\])）]* [,;，；、]?                                       # closing brackets, and one comma
    (?P<label> .* )
    """,
    re.DOTALL | re.VERBOSE,
)
_AROUND_PAIRS = re.compile(r"#.*|anchors\s*[:=]|-(?=\s|\[)|[x×]", re.IGNORECASE)


class LabelledBox(NamedTuple):
    box: Xyxy
    label: str


def _items(text: str) -> list[str]:
    # NFKC turns a Chinese keyboard's full-width commas, colons and digits into plain ones.
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/").replace("。", ".")
    plain = plain.translate({ord(bracket): " " for bracket in _BRACKETS})
    # "1 : 2" is one number.
    plain = re.sub(r"\s*([/:])\s*", r"\1", plain)
    return [item for item in re.split(_SEPARATORS, plain) if item]


def _number(item: str, flag: str) -> float:
    try:
        parts = re.split("[/:]", item, maxsplit=1)
        number = float(parts[0])
        if len(parts) == 2:
            number /= float(parts[1])
    except (ValueError, ZeroDivisionError):
        raise UsageError(
            f"{flag}: {item!r} is not a number; write numbers such as 0.5, 1/2 or 1:2, with commas between"
        ) from None
    if not math.isfinite(number):
        raise UsageError(f"{flag} must be finite, got {item}")
    return number


def numbers(texts: Sequence[str] | None, flag: str) -> list[float] | None:
    """One list from every use of a flag.

    >>> numbers(["[0.75, 1/2]", "1:4，"], "--sizes")
    [0.75, 0.5, 0.25]
    """
    if not texts:
        return None
    return [_number(item, flag) for text in texts for item in _items(text)]


def pasted_pairs(texts: Sequence[str] | None, flag: str) -> list[float] | None:
    """Numbers as a config has them, with or without its key, dashes and comments.

    >>> pasted_pairs(["anchors:\\n  - [10,13, 16x30]  # P3/8"], "--shapes-wh")
    [10.0, 13.0, 16.0, 30.0]
    """
    if not texts:
        return None
    found = numbers([_AROUND_PAIRS.sub(" ", text) for text in texts], flag)
    if not found:
        raise UsageError(f"{flag} takes width,height pairs, such as 10,13,16,30")
    return found


def exactly(count: int, text: str, flag: str, form: str) -> list[float]:
    found = numbers([text], flag) or []
    if len(found) != count:
        raise UsageError(f"{flag} takes {form}, got {text!r}")
    return found


def whole_numbers(values: Sequence[float] | None, flag: str) -> tuple[int, ...]:
    if values is None:
        return ()
    for value in values:
        if not value.is_integer():
            raise UsageError(f"{flag} takes whole numbers, got {value:g}")
    return tuple(map(int, values))


def row_col(text: str | None, flag: str) -> tuple[int, int] | None:
    if text is None:
        return None
    row, col = whole_numbers(exactly(2, text, flag, "ROW,COL"), flag)
    return row, col


def grids(text: str | None) -> list[SizedGrid]:
    """ROWSxCOLS, where one number means a square; or several, each of which may have its sizes after colons.

    >>> [tuple(each) for each in grids("4x4:0.2:0.27, 2x3") + grids("7,5")]
    [((4, 4), (0.2, 0.27)), ((2, 3), ()), ((7, 5), ())]
    """
    if text is None:
        return []
    items = _items(re.sub(r"\s*[xX×*ｘ]\s*", "x", text))
    if not items or not all("x" in item for item in items):
        items = [text]
    found = []
    for item in items:
        cells, *sizes = item.split(":")
        sides = _sides(cells, "--grid", "ROWSxCOLS, such as 7x7, or several, such as 4x4,2x2,1x1")
        found.append(SizedGrid((sides[0], sides[-1]), tuple(_number(size, "--grid") for size in sizes)))
    return found


def input_size(text: str | None) -> int | tuple[int, int] | None:
    """One number, or WIDTHxHEIGHT.

    >>> input_size("1,600"), input_size("1,280x384")
    (1600, (1280, 384))
    """
    if text is None:
        return None
    sides = _sides(_without_thousands(text), "--input-size", "one number or WIDTHxHEIGHT, such as 1280x384")
    return sides[0] if len(sides) == 1 else (sides[0], sides[1])


def change(text: str) -> Change:
    """NAME or NAME=VALUE.

    >>> change("add-ratios=4,1/4"), change("input-size=1,280x384")
    (Change(name='add-ratios', value=(4.0, 0.25)), Change(name='input-size', value=(1280, 384)))
    """
    name, _, value = text.partition("=")
    bare = Change(name.strip())
    flag = f"--change {bare.name}"
    if bare.kind.form == "sides" and value:
        return bare._replace(value=_sides(_without_thousands(value), flag, "one number, or two as in 8x12"))
    return bare._replace(value=tuple(numbers([value], flag) or ()))


def _without_thousands(text: str) -> str:
    return re.sub(r"(?<!\d)(\d\d?),(\d{3})(?!\d)", r"\1\2", text)


def _sides(text: str, flag: str, form: str) -> tuple[int, ...]:
    sides = whole_numbers(numbers([re.sub("[xX×*ｘ]", ",", text)], flag), flag)
    if len(sides) not in (1, 2):
        raise UsageError(f"{flag} takes {form}; got {text!r}")
    return sides


_SEVERAL_NUMBERS = re.compile(r"-?[\d.]+(\s*,\s*-?[\d.]+)+")


def labelled_box(text: str, flag: str = "--box", *, allow_empty: bool = False) -> LabelledBox:
    """X1,Y1,X2,Y2[,LABEL]. The label is kept as typed, commas and all.

    >>> labelled_box("[1, 2, 3, 4], hot dog")
    LabelledBox(box=(1.0, 2.0, 3.0, 4.0), label='hot dog')
    """
    found = _BOX_AND_LABEL.fullmatch(text)
    corners = exactly(4, found["numbers"] if found else text, flag, "X1,Y1,X2,Y2")
    label = found["label"].strip() if found else ""
    # In "[1, 2, 3, 4, dog]" the last bracket is not the label's.
    is_in_brackets = text.lstrip().startswith(("[", "(")) and label.endswith(("]", ")"))
    if is_in_brackets and not re.search(r"[(\[]", label):
        label = label[:-1].strip()
    if _SEVERAL_NUMBERS.fullmatch(label):
        raise UsageError(f"{flag} takes X1,Y1,X2,Y2 and perhaps a label, but {text!r} has more numbers")
    return LabelledBox(box=checks.xyxy(corners, flag, allow_empty=allow_empty), label=label)


def names(text: str | None) -> list[str]:
    """
    >>> names("cat, hot dog,")
    ['cat', 'hot dog']
    """
    return [name.strip() for name in re.split("[,，]", text or "") if name.strip()]


def boxes(texts: Sequence[str], flag: str) -> list[Xyxy]:
    """One box from each use of a flag, without its label."""
    return [labelled_box(text, flag).box for text in texts]
