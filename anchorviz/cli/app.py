"""The commands, gathered."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from anchorviz import __version__
from anchorviz.cli.caller import Caller
from anchorviz.cli.groups import with_groups
from anchorviz.cli.help_pages import COMMAND_PANELS, tidy_options, unknown_option
from anchorviz.cli.options.common import option
from anchorviz.cli.plain_values import pass_plain_values
from anchorviz.errors import UsageError

if TYPE_CHECKING:
    from anchorviz.figures.draw_queue import DrawQueue

# In the order of --help. Each is the function of that name in commands/NAME.py.
COMMANDS = {name: panel for panel, names in COMMAND_PANELS.items() for name in names}
# -h is left unregistered: `count -h 500` must not print help and exit 0.
_SETTINGS: dict[str, Any] = {"help_option_names": ["--help"]}


class _Command(TyperCommand):
    """Refuses what would otherwise be ignored: the first of two values for one option, or an empty value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            self._check_single_values(ctx, args)
        return super().parse_args(ctx, args)

    def _check_single_values(self, ctx: Any, args: list[str]) -> None:
        try:
            values, _, typed = self.make_parser(ctx).parse_args(list(args))
        except typer.TyperException as wrong_call:
            if not hasattr(wrong_call, "possibilities"):
                raise
            raise UsageError(unknown_option(vars(wrong_call)["option_name"], self.name or "", _all_flags())) from None
        for parameter, times in Counter(typed).items():
            if not isinstance(parameter, TyperOption) or parameter.is_flag or parameter.multiple:
                continue
            flag = parameter.opts[0]
            if times > 1:
                raise UsageError(f"{flag} is given {times} times, and takes one value; keep one")
            if values.get(parameter.name or "") == "":
                raise UsageError(f"{flag} is empty; give it a value, or leave it out")


def _all_flags() -> dict[str, list[str]]:
    commands = command_line().commands
    return {name: [flag for each in command.params for flag in each.opts] for name, command in commands.items()}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"anchorviz {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Show, explain and tune the anchor boxes of object detectors. A ratio is always width/height.

    Example: anchorviz draw cat.jpg --sizes 0.57 --ratios 0.58 --at 250,445
    """


@cache
def command_line(only: str | None = None) -> TyperGroup:
    """Building a command's options takes a few milliseconds, so a call builds only the one that it names."""
    app = typer.Typer(callback=_root, context_settings=_SETTINGS)
    functions = {}
    for name, panel in COMMANDS.items():
        if only in (None, name):
            functions[name] = with_groups(getattr(import_module(f"anchorviz.cli.commands.{name}"), name))
            app.command(name, cls=_Command, rich_help_panel=panel)(functions[name])
    group = cast(TyperGroup, typer.main.get_command(app))
    _prepare(group, _root)
    for name, function in functions.items():
        _prepare(group.commands[name], function)
    return group


def _prepare(command: Any, function: Callable[..., None]) -> None:
    # Unlike `params`, this has --help too.
    parameters = command.get_params(typer.Context(command, **_SETTINGS))
    tidy_options(parameters)
    pass_plain_values(parameters, function.__annotations__)


def _command_name(words: list[str]) -> str | None:
    return words[0] if words and words[0] in COMMANDS else None


def options_of(words: list[str]) -> dict[str, Any]:
    """What a command line gives, by parameter name, without running it. Wrong parts are left out."""
    name = _command_name(words)
    if name is None:
        return {}
    context = command_line(name).commands[name].make_context(name, words[1:], resilient_parsing=True)
    return {parameter: value for parameter, value in context.params.items() if value}


def invoke(words: list[str], batch: "DrawQueue | None" = None) -> int:
    """Run one command line, alone or as a line of a batch, and return its exit code. Errors are raised."""
    command = command_line(_command_name(words))
    caller = Caller(invoke=invoke, options_of=options_of, batch=batch)
    try:
        with command.make_context("anchorviz", words or ["--help"], obj=caller) as context:
            command.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0
