"""Plain values go past Typer's converters, as importing those (pydantic) would be a sixth of a `draw`'s time."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, get_args

import typer

from anchorviz.errors import UsageError

_TEXTS = (str, str | None, list[str], list[str] | None)


class _Number(NamedTuple):
    type: Callable[[str], float]
    plain: re.Pattern[str]
    words: str


_WHOLE = _Number(int, re.compile(r"[0-9]{1,9}"), "a whole number")
_DECIMAL = _Number(float, re.compile(r"[0-9]*\.?[0-9]+"), "a number")
_NUMBERS = {int: _WHOLE, int | None: _WHOLE, float: _DECIMAL, float | None: _DECIMAL}


def pass_plain_values(parameters: Iterable[Any], annotations: Mapping[str, Any]) -> None:
    """`annotations` has the `Annotated` type of each parameter that is ours and not Typer's."""
    for parameter in parameters:
        wanted_type = get_args(annotations[parameter.name])[0] if parameter.name in annotations else None
        parameter.process_value = partial(_processed, parameter, wanted_type, parameter.process_value)


def _processed(parameter: Any, wanted_type: Any, convert: Callable[[Any, Any], Any], context: Any, value: Any) -> Any:
    """Whatever may be wrong is left to `convert`."""
    if not parameter.required and value == parameter.default:
        return value
    if wanted_type in _TEXTS and value:
        return value if isinstance(value, str) else list(value)
    if value is None or wanted_type not in _NUMBERS:
        return convert(context, value)
    kind = _NUMBERS[wanted_type]
    if kind.plain.fullmatch(value) and _in_range(kind.type(value), parameter):
        return kind.type(value)
    try:
        return convert(context, value)
    except typer.BadParameter:
        limits = f" from {parameter.min}" if parameter.min is not None else ""
        limits += f" to {parameter.max}" if parameter.max is not None else ""
        raise UsageError(f"{parameter.opts[0]} takes {kind.words}{limits}, got {value!r}") from None


def _in_range(number: float, parameter: Any) -> bool:
    return (parameter.min is None or number >= parameter.min) and (parameter.max is None or number <= parameter.max)
