"""The config that a spec was read from, on which an export builds."""

import os
from typing import Self

from anchorviz.detector.record import Record


class Source(Record, frozen=True):
    """In a program, `path` counts from the working folder; in a spec file, from that file's."""

    path: str
    framework: str

    def seen_from(self, folder: str) -> Self:
        path = os.path.relpath(self.path, folder or os.curdir)
        if not _is_same_place(os.path.join(folder, path), self.path):
            path = relative_past_links(self.path, folder)
        return self.replace(path=path)

    def seen_from_outside(self, folder: str) -> Self:
        """The reverse of `seen_from`."""
        path = os.path.join(folder, self.path)
        short = os.path.normpath(path)
        return self.replace(path=path if os.path.exists(path) and not _is_same_place(short, path) else short)


def relative_past_links(file: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """The file as seen from the folder. Links are followed first, as .. leads from where a folder really is."""
    parent, name = os.path.split(file)
    return os.path.relpath(os.path.join(os.path.realpath(parent), name), os.path.realpath(folder))


def _is_same_place(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
