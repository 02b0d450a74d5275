import os
import subprocess
import sys

import pytest

from anchorviz.cli.app import COMMANDS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_no_help_page_shows_a_type_for_a_switch(cli, command):
    page = cli(f"{command} --help").out
    assert "<bool>" not in page and ("Improve a detector" if not command else "Example:") in page


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        ("draw --ratio 2", "did you mean --ratios?"),
        ("count --Preset yolov5", "did you mean --preset?"),
        ("solve --title a", "it belongs to draw"),
        ("draw --strain", "see anchorviz draw --help"),
    ],
)
def test_a_suggestion_is_made_only_where_it_is_likely(cli, call, hint):
    cli(call).assert_refused(hint)


def test_help_into_a_closed_pipe_ends_as_any_output_does():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([sys.executable, "-m", "anchorviz", "draw", "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
