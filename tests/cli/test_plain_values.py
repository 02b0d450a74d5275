import pytest

from anchorviz.cli import app

VALUES = ["0", "1", "007", "101", "257", "0.5", ".5", "1.", "1e3", "-2", " 3", "1_0", "٣", "nan", "", "auto", "a b"]


def outcome(command, words):
    try:
        params = command.make_context("anchorviz", list(words)).params
    except Exception as error:
        return type(error), str(error)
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


def _some_value(parameter):
    flag = parameter.opts[0]
    return [flag, "d2l"] if flag.startswith("-") else ["a.txt"]
