import os
import subprocess
import sys

import pytest

from anchorviz.render.late_imports import put_off
from tests.support import CAT, process


@pytest.fixture
def modules(tmp_path, monkeypatch):
    (tmp_path / "heavy.py").write_text("VALUE = 7")
    (tmp_path / "patient.py").write_text("import heavy")
    (tmp_path / "eager.py").write_text("from heavy import VALUE")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in "heavy", "patient", "eager":
        sys.modules.pop(name, None)


def test_a_module_is_loaded_on_first_use(modules):
    with put_off(["heavy"]):
        import patient
    assert "heavy" not in sys.modules
    assert patient.heavy.VALUE == 7
    assert vars(sys.modules["heavy"])["VALUE"] == 7


def test_a_module_that_is_used_at_once_is_loaded_and_stays(modules):
    with put_off(["heavy"]):
        import eager
    assert eager.VALUE == vars(sys.modules["heavy"])["VALUE"] == 7


def test_a_chart_can_follow_a_figure_in_one_process(tmp_path):
    chart = f"audit {CAT.with_name('labels.csv')} --preset yolov5 -o"
    (tmp_path / "lines.txt").write_text(f"draw {CAT} -o a.png\n{chart} after.png")
    assert process("batch", "lines.txt", cwd=tmp_path).returncode == 0
    assert process(*chart.split(), "alone.png", cwd=tmp_path).returncode == 0
    assert (tmp_path / "after.png").read_bytes() == (tmp_path / "alone.png").read_bytes()


def test_the_command_draws_without_matplotlibs_artists(tmp_path):
    command = [sys.executable, "-m", "anchorviz", "draw", CAT, "-o", tmp_path / "a.png"]
    log = subprocess.run(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True, text=True)
    assert "matplotlib.backend_bases" in log.stderr
    assert "matplotlib.lines" not in log.stderr
