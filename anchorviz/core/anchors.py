"""The full list of a layout's anchors: one broadcast into one buffer."""

from collections.abc import Iterator

import torch
from torch import Tensor

from anchorviz import limits
from anchorviz.core.device import allocate_boxes
from anchorviz.errors import UsageError
from anchorviz.spec.edges import edge_tables
from anchorviz.spec.layout import Layout

# torch vectorises a broadcast only along its last axis, so a cell's few numbers are repeated to this length.
_VECTOR_FLOATS = 512
# Below this, repeating costs more than it saves.
_SMALL_BLOCK_FLOATS = 100_000


def check_fits_in_memory(layout: Layout) -> None:
    if layout.count > limits.ANCHORS_IN_MEMORY:
        raise UsageError(
            f"{layout.count:,} anchors are past the limit of {limits.ANCHORS_IN_MEMORY:,} in memory; "
            "use a coarser grid, or stream them with anchorviz boxes -o FILE.npy"
        )


def all_anchors(layout: Layout, device: torch.device, *, normalized: bool = False) -> Tensor:
    """Tensor[N, 4], xyxy, in the input's pixels or as shares of its sides."""
    check_fits_in_memory(layout)
    boxes = allocate_boxes(layout.count, device)
    start = 0
    for columns, rows in _blocks(layout, device, normalized):
        start += _fill(boxes, start, columns, rows)
    return boxes


def anchor_chunks(layout: Layout, device: torch.device, chunk: int = 1 << 18) -> Iterator[Tensor]:
    """The full list in order, as Tensor[n, 4] pieces of whole grid rows with about `chunk` anchors each."""
    for columns, rows in _blocks(layout, device, normalized=False):
        per_row = columns.numel() // 4
        for some_rows in rows.split(max(1, chunk // per_row)):
            boxes = allocate_boxes(len(some_rows) * per_row, device)
            _fill(boxes, 0, columns, some_rows)
            yield boxes


def _blocks(layout: Layout, device: torch.device, normalized: bool) -> Iterator[tuple[Tensor, Tensor]]:
    """Column and row tables whose sums, row by row, are the full list."""
    for level in layout.levels:
        tables = edge_tables(layout, level, normalized=normalized)
        parts = [slice(n, n + 1) for n in range(level.per_cell)] if level.shape_outermost else [slice(None)]
        for part in parts:
            columns, rows = (torch.from_numpy(table[:, part].reshape(len(table), -1)).to(device) for table in tables)
            yield columns, rows


def _fill(boxes: Tensor, start: int, columns: Tensor, rows: Tensor) -> int:
    """Write the sums from row `start` of `boxes` on, and return how many anchors that was."""
    (col_count, cell_floats), row_count = columns.shape, rows.shape[0]
    row_floats = col_count * cell_floats
    if row_count * row_floats < _SMALL_BLOCK_FLOATS:
        block = boxes.as_strided((row_count, col_count, cell_floats), (row_floats, cell_floats, 1), start * 4)
        torch.add(columns, rows.unsqueeze(1), out=block)
    else:
        repeated = rows.repeat(1, max(1, min(_VECTOR_FLOATS // cell_floats, col_count // 16)))
        run = repeated.shape[1]
        whole = row_floats // run * run
        block, flat = (
            boxes.as_strided((row_count, row_floats), (row_floats, 1), start * 4),
            columns.reshape(-1),
        )
        torch.add(flat[:whole].view(-1, run), repeated.unsqueeze(1), out=block[:, :whole].unflatten(1, (-1, run)))
        torch.add(flat[whole:], repeated[:, : row_floats - whole], out=block[:, whole:])
    return row_count * row_floats // 4
