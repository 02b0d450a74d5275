"""Plain values go past Typer's converters, as importing those (pydantic) would be a sixth of a `draw`'s time."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, get_args

_TEXTS = (str, str | None, list[str], list[str] | None)
_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}")
_DECIMAL = re.compile(r"[0-9]*\.?[0-9]+")


def pass_plain_values(parameters: Iterable[Any], annotations: Mapping[str, Any]) -> None:
    """`annotations` has the `Annotated` type of each parameter that is ours and not Typer's."""
    for parameter in parameters:
        wanted_type = get_args(annotations[parameter.name])[0] if parameter.name in annotations else None
        parameter.process_value = partial(_processed, parameter, wanted_type, parameter.process_value)


def _processed(parameter: Any, wanted_type: Any, convert: Callable[[Any, Any], Any], context: Any, value: Any) -> Any:
    """Whatever may be wrong is left to `convert`, which has the messages."""
    if not parameter.required and value == parameter.default:
        return value
    if wanted_type in _TEXTS and value:
        return value if isinstance(value, str) else list(value)
    if isinstance(value, str):
        if wanted_type in (int, int | None) and _WHOLE_NUMBER.fullmatch(value) and _in_range(int(value), parameter):
            return int(value)
        if wanted_type in (float, float | None) and _DECIMAL.fullmatch(value) and _in_range(float(value), parameter):
            return float(value)
    return convert(context, value)


def _in_range(number: float, parameter: Any) -> bool:
    return (parameter.min is None or number >= parameter.min) and (parameter.max is None or number <= parameter.max)
