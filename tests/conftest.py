import json
import shlex
from typing import NamedTuple

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# The tests run in several processes already.
torch.set_num_threads(1)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def assert_refused(self, *words, code=None):
        assert self.code in ((code,) if code else (1, 2)), self
        errors = [line for line in self.err.splitlines() if not line.startswith("note: ")]
        assert len(errors) == 1 and errors[0].startswith("error: "), self.err
        for word in words:
            assert word in errors[0], self.err


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs a command line in an empty folder."""
    from anchorviz.cli.main import run

    monkeypatch.chdir(tmp_path)

    def call(line, *more):
        code = run([*shlex.split(line), *map(str, more)])
        return Result(code, *capfd.readouterr())

    return call
