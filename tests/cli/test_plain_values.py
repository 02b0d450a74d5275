import pytest
import typer

from anchorviz.cli import app
from anchorviz.errors import UsageError

VALUES = ["0", "1", "007", "101", "257", "0.5", ".5", "1.", "1e3", "-2", " 3", "1_0", "٣", "nan", "", "auto", "a b"]


def outcome(command, words):
    try:
        params = command.make_context("anchorviz", list(words)).params
    except (typer.TyperException, UsageError):
        return "refused"
    return {name: repr(value) for name, value in params.items()}


@pytest.mark.parametrize("name", app.COMMANDS)
def test_every_option_gets_what_typer_alone_would_give(name, monkeypatch):
    ours = app.command_line.__wrapped__(name).commands[name]
    monkeypatch.setattr(app, "pass_plain_values", lambda *_: None)
    typers = app.command_line.__wrapped__(name).commands[name]
    lines = [[], ["a.jpg"], ["a.jpg", "b.jpg"]]
    for parameter in ours.params:
        flag = parameter.opts[0]
        if flag.startswith("-"):
            lines += [[flag]] if parameter.is_flag else [[flag, value] for value in VALUES]
    required = [word for each in ours.params if each.required for word in _some_value(each)]
    assert isinstance(outcome(ours, required), dict)
    for words in lines:
        assert outcome(ours, required + words) == outcome(typers, required + words), words
    assert outcome(ours, []) == outcome(typers, [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("count --h 9 --w 9 --stride 7.5", "--stride takes a whole number, got '7.5'"),
        ("draw --jobs 0", "--jobs takes a whole number from 1 to 256, got '0'"),
        ("nms --iou half", "--iou takes a number, got 'half'"),
    ],
)
def test_a_wrong_number_is_told_in_plain_words(cli, line, words):
    cli(line).assert_refused(words)


def _some_value(parameter):
    flag = parameter.opts[0]
    return [flag, "d2l"] if flag.startswith("-") else ["a.txt"]
