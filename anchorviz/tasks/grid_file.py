"""Anchors to a file."""

import numpy as np

from anchorviz import limits
from anchorviz.core.anchors import anchor_chunks
from anchorviz.core.device import Device, pick_device
from anchorviz.errors import UsageError
from anchorviz.files.arrays import write_boxes
from anchorviz.files.reading import AnyPath
from anchorviz.spec.choices import COLUMNS
from anchorviz.spec.edges import boxes_at
from anchorviz.spec.layout import Layout
from anchorviz.spec.place import Place
from anchorviz.tasks.listing import IN_PICTURE, Notation


def save_anchors(path: AnyPath, layout: Layout, place: Place, notation: Notation, device: Device = "auto") -> int:
    """Write the place's anchors, a piece at a time, and return their number."""
    if place.everywhere and not place.shapes:
        chosen = layout.only(place.level_numbers(layout))
        count, chunks = (
            chosen.count,
            (chunk.cpu().numpy() for chunk in anchor_chunks(chosen, pick_device(device))),
        )
    else:
        sites = place.sites(layout)
        count, chunks = len(sites), (chunk for chunk in [boxes_at(layout, sites)])
    if count > limits.ANCHORS_IN_FILE:
        raise UsageError(
            f"{count:,} anchors are past the limit of {limits.ANCHORS_IN_FILE:,} a file; use a coarser grid"
        )
    if notation != Notation("input") and not (notation == IN_PICTURE and layout.frame.is_unchanged):
        chunks = (notation.of(layout, chunk).astype(np.float32, "C") for chunk in chunks)
    write_boxes(path, chunks, count, COLUMNS[notation.format])
    return count
