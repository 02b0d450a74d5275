"""The commands, gathered."""

from functools import cache
from typing import Annotated, Any

import typer

from anchorviz import __version__
from anchorviz.cli import audit, batch, coding, figures, fit, geometry, matching
from anchorviz.cli.groups import with_groups
from anchorviz.cli.options import option

COMMANDS: dict[str, Any] = {
    "draw": figures.draw,
    "count": geometry.count,
    "boxes": geometry.boxes,
    "solve": geometry.solve,
    "compare": figures.compare,
    "presets": geometry.presets,
    "match": matching.match,
    "encode": coding.encode,
    "decode": coding.decode,
    "audit": audit.audit,
    "fit": fit.fit,
    "export": fit.export,
    "batch": batch.batch,
}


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
def command_line(only: str | None = None) -> Any:
    """Building a command's options takes a few milliseconds, so a call builds only the one that it names."""
    # -h is left unregistered: `count -h 500` must not print help and exit 0.
    app = typer.Typer(callback=_root, context_settings={"help_option_names": ["--help"]})
    for name, command in COMMANDS.items():
        if only in (None, name):
            app.command(name)(with_groups(command))
    group: Any = typer.main.get_command(app)
    for command in (group, *group.commands.values()):
        for switch in (each for each in command.params if getattr(each, "is_flag", False)):
            # Otherwise help shows "<bool>", as if it took a value.
            switch.metavar = " "
    return group


def invoke(words: list[str], queue: object = None) -> int:
    """Run one command line and return its exit code. Errors are raised."""
    command = command_line(words[0] if words and words[0] in COMMANDS else None)
    try:
        with command.make_context("anchorviz", words or ["--help"], obj=queue) as context:
            command.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0
