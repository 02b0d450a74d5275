"""Anchors over a picture."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from anchorviz.files.pictures import as_picture
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import PALETTE, Box, Heat, Panel, colour_of
from anchorviz.spec.anchor_spec import AnchorSpec
from anchorviz.spec.edges import edge_tables
from anchorviz.spec.layout import Layout
from anchorviz.spec.place import Place, one_or_many
from anchorviz.spec.text import counted, shape_label
from anchorviz.tasks.drawing import Drawing, grid_of
from anchorviz.tasks.listing import Anchor, list_anchors

# More rectangles than this in one panel read as tartan, so they are shown as a heat map.
_MOST_IN_A_PANEL = 100
_HEAT_SAMPLES = 600


@dataclass(frozen=True)
class Look:
    crop: bool = False
    zoom: bool = False
    heat: bool = False
    font: str | None = None


def draw(
    picture: Any,
    spec: AnchorSpec | None = None,
    at: tuple[int, int] | None = None,
    *,
    cell: tuple[int, int] | None = None,
    level: int | Sequence[int] | None = None,
    shape: int | Sequence[int] | None = None,
    everywhere: bool = False,
    heat: bool = False,
    crop: bool = False,
    zoom: bool = False,
    font: str | None = None,
) -> Drawing:
    """One centre's anchors over a picture: a path, a Pillow image, an H×W×C array, or (height, width) for a blank.

    `at` is a (row, col) of the picture and `cell` one of the grid. The other arguments are the command's flags.
    """
    place = Place(at, cell, one_or_many(level), one_or_many(shape), everywhere)
    return draw_place(picture, spec or AnchorSpec(), place, Look(crop, zoom, heat, font))


def draw_place(
    source: Any, spec: AnchorSpec, place: Place, look: Look, spec_flags: dict[str, str] | None = None
) -> Drawing:
    """`spec_flags` are the words that name the spec in the command that the page shows."""
    picture = as_picture(source)
    layout = spec.layout(picture.height, picture.width)
    centre = replace(place, everywhere=False)
    at_centre = list_anchors(layout, centre.sites(layout))
    anchors = list_anchors(layout, place.sites(layout)) if place.everywhere and not look.heat else at_centre
    cells = centre.cells(layout)
    panels = []
    for level, cell in cells.items():
        bold, faint = ([anchor for anchor in some if anchor.level == level] for some in (at_centre, anchors))
        panel = cell_panel(picture, layout, level, cell, bold)
        if look.heat or (place.everywhere and len(faint) > _MOST_IN_A_PANEL):
            heat = _density(layout, level, [anchor.shape for anchor in bold])
            panels.append(replace(panel, heat=heat, zoom=look.zoom))
        elif place.everywhere:
            panels.append(replace(panel, boxes=[*map(_faint_box, faint), *panel.boxes], zoom=look.zoom))
        else:
            panels.append(replace(panel, zoom=look.zoom or len(cells) > 1))

    def page() -> str:
        from anchorviz.render.explorer import explorer_page  # jinja2 is slow to import

        name = os.path.basename(source) if isinstance(source, str | os.PathLike) else None
        return explorer_page(picture, name, spec, layout, centre, spec_flags)

    return Drawing(panels, Fonts(look.font), look.crop, source, anchors, page)


def cell_panel(
    picture: Image.Image, layout: Layout, number: int, cell: tuple[int, int], anchors: list[Anchor]
) -> Panel:
    level, to_picture = layout.levels[number], layout.frame.point_to_picture
    row, col = cell
    corners = [to_picture((col + side) * level.step_x, (row + side) * level.step_y) for side in (0, 1)]
    return Panel(
        picture,
        [_box(anchor) for anchor in anchors],
        centre=to_picture(*level.centre_xy(row, col)),
        grid=grid_of(layout, level),
        cell=(*corners[0], *corners[1]),
        title=f"Level {number}: step {level.describe_step()}",
        subtitle=f"{level.rows}×{level.cols} cells, {counted(level.count, 'anchor')}; cell row {row}, column {col}",
    )


def _box(anchor: Anchor) -> Box:
    # Past the palette, dashes tell apart the shapes that share a colour.
    dashed = anchor.shape // len(PALETTE) % 2 == 1
    return Box(anchor.box, colour_of(anchor.shape), shape_label(anchor.size, anchor.ratio), dashed)


def _faint_box(anchor: Anchor) -> Box:
    return _box(anchor)._replace(label="", faint=True)


def _density(layout: Layout, number: int, shapes: list[int]) -> Heat:
    """How many anchors cover each point: per shape, the count along x times the count along y."""
    frame = layout.frame
    sides = frame.picture_width, frame.picture_height
    samples = (min(side, _HEAT_SAMPLES) for side in sides)
    points = frame.point_to_input(*((np.arange(n) + 0.5) * side / n for n, side in zip(samples, sides, strict=True)))
    across, down = (
        np.array(
            [np.searchsorted(table[:, s, axis], along) - np.searchsorted(table[:, s, axis + 2], along) for s in shapes],
            float,
        ).reshape(len(shapes), len(along))
        for axis, (table, along) in enumerate(zip(edge_tables(layout, layout.levels[number]), points, strict=True))
    )
    counts = down.T @ across
    return Heat(counts, (0, 0, *sides), float(counts.max()), "anchors over each pixel")
