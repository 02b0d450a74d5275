"""Spec files on disk."""

from anchorviz import limits
from anchorviz.files.reading import AnyPath, read_text
from anchorviz.files.writing import check_output, write_bytes
from anchorviz.spec.anchor_spec import AnchorSpec
from anchorviz.spec.spec_file import from_toml, to_toml


def load_spec(path: AnyPath) -> AnchorSpec:
    return from_toml(read_text(path, limit=limits.CONFIG_BYTES), str(path))


def save_spec(spec: AnchorSpec, path: AnyPath) -> None:
    check_output(path, [".toml"])
    write_bytes(path, to_toml(spec).encode())
