"""Anchors over a picture."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from anchorviz import limits
from anchorviz.detector.edges import edge_tables
from anchorviz.detector.layout import Layout, Site
from anchorviz.detector.place import Place, one_or_many
from anchorviz.detector.point_levels import sizes_remark
from anchorviz.detector.spec import AnchorSpec
from anchorviz.errors import UsageError
from anchorviz.figures.cell import anchor_box, cell_panel
from anchorviz.figures.drawing import Drawing
from anchorviz.figures.listing import IN_PICTURE, Anchor, Notation, list_anchors
from anchorviz.figures.points import points_panel, whole_level_panel
from anchorviz.figures.sweep import sweep_frames
from anchorviz.files.pictures import PictureLike, as_picture
from anchorviz.files.public_paths import public_path
from anchorviz.frameworks.specs import SpecLike, as_spec
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import Box, Frame, Heat, KeyEntry, Panel, hull
from anchorviz.render.style import Style, as_style, refuse_style

if TYPE_CHECKING:
    from anchorviz.core.device import Device

# More rectangles than this in one panel read as tartan, so they are shown as a heat map.
_MOST_IN_A_PANEL = 100
_HEAT_SAMPLES = 600
# One level of a detector is enlarged when its anchors span less than this share of the picture.
_SPECK = 0.2
# Grids with at most so many cells a side are shown whole and at one scale, so that their anchors compare.
_COARSE = 8


@dataclass(frozen=True)
class Look:
    """How a figure is drawn. The fields are `draw`'s arguments."""

    crop: bool = False
    zoom: bool = False
    heat: bool = False
    rectangles: bool = False
    font: str | None = None
    style: Style = field(default_factory=Style)
    # Of a page's table.
    notation: Notation = IN_PICTURE

    def __post_init__(self) -> None:
        if self.heat and self.rectangles:
            raise UsageError("`heat=` and `rectangles=` are two ways to show every anchor; give one of them")


def draw(
    picture: PictureLike,
    spec: SpecLike | None = None,
    at: tuple[int, int] | None = None,
    *,
    cell: tuple[int, int] | None = None,
    level: int | Sequence[int] | None = None,
    shape: int | Sequence[int] | None = None,
    everywhere: bool = False,
    rectangles: bool = False,
    heat: bool = False,
    crop: bool = False,
    zoom: bool = False,
    font: str | None = None,
    style: Style | None = None,
    device: "Device" = "auto",
) -> Drawing:
    """Draw one centre's anchors over a picture, one panel a level.

    Anchor points are dots, coloured by level, with a key to the sizes of object that each level takes.

    >>> drawing = draw((100, 200), AnchorSpec(sizes=[20], ratios=[1], unit="pixels"), at=(50, 30))
    >>> drawing.anchors[0].box
    (20.5, 40.5, 40.5, 60.5)

    Args:
        picture: A path, a Pillow image, an H×W×C array or tensor, or (height, width) for a blank canvas.
        spec: An `AnchorSpec` or the path of a spec file. By default `AnchorSpec()`.
        at: A pixel of the picture as (row, column); each level shows the centre nearest it. By default the middle.
        cell: In place of `at`, a (row, column) of one level's grid.
        level: The level or levels to show, from 0. By default all.
        shape: Which of a cell's shapes to show, from 0. By default all.
        everywhere: In place of `at`, show every cell's anchors. A level with over 100 boxes becomes a heat map.
        rectangles: With `everywhere`, draw every box, however many they are.
        heat: Show how many anchors cover each pixel, however few they are.
        crop: Cut the boxes at the picture's edge, where the figure would otherwise grow to hold them.
        zoom: Enlarge the surroundings of the boxes.
        font: An installed family or a font file, for the text.
        style: A title, colours, labels off, the text's size or the figure's width.
        device: Where the anchors are computed. The figure is the same on all, and "auto" does not load torch.

    Returns:
        A `Drawing`, whose `anchors` are the ones drawn as boxes, or the chosen points. Saved as .gif, it shows
        the anchors sweeping the grid.

    Raises:
        UsageError: For a place, level or shape that does not exist, or more than one of `at`, `cell` and `everywhere`.
    """
    place = Place(at=at, cell=cell, levels=one_or_many(level), shapes=one_or_many(shape), everywhere=everywhere)
    look = Look(crop=crop, zoom=zoom, heat=heat, rectangles=rectangles, font=font, style=as_style(style))
    spec = as_spec(spec)
    image = as_picture(picture)
    layout = spec.layout(image.height, image.width)
    shown = anchors_to_show(layout, place, look, device)
    drawing = draw_anchors(picture, image, spec, layout, place, look, shown)
    drawing.notes.extend(heat_map_notes(layout, place, look))
    return drawing


def anchors_to_show(layout: Layout, place: Place, look: Look, device: "Device") -> list[Anchor]:
    """The centre's on each level, or all of a level that is to be drawn whole."""
    if look.rectangles and layout.points:
        raise UsageError("`rectangles=` draws boxes, and points have none; `everywhere=` alone draws them all")
    if look.rectangles and not place.everywhere:
        raise UsageError("`rectangles=` draws every cell's boxes in place of a heat map; add `everywhere=True`")
    sites = []
    for number, (row, col) in place.cells(layout).items():
        shapes = place.shape_numbers(layout, number)
        if place.everywhere and shapes and not layout.points and not _is_a_heat_map(layout, number, place, look):
            sites += replace(place, levels=(number,), shapes=tuple(shapes)).sites(layout)
        else:
            sites += [Site(number, row, col, shape) for shape in shapes]
    return list_anchors(layout, sites, device=device)


def heat_map_notes(layout: Layout, place: Place, look: Look) -> list[str]:
    """For a heat map that was not asked for."""
    if not place.everywhere or look.heat or look.rectangles or layout.points:
        return []
    counts = [_count_boxes(layout, number, place) for number in place.level_numbers(layout)]
    if max(counts) <= _MOST_IN_A_PANEL:
        return []
    note = f"a level with over {_MOST_IN_A_PANEL} boxes is shown as a heat map"
    # The centre's boxes are drawn a second time, in bold.
    bold = sum(len(place.shape_numbers(layout, number)) for number in place.level_numbers(layout))
    return [f"{note}; `rectangles=True` draws them all" if sum(counts) + bold <= limits.RECTANGLES else note]


def _count_boxes(layout: Layout, number: int, place: Place) -> int:
    level = layout.levels[number]
    return level.rows * level.cols * len(place.shape_numbers(layout, number))


def _is_a_heat_map(layout: Layout, number: int, place: Place, look: Look) -> bool:
    rectangles = _count_boxes(layout, number, place)
    return look.heat or (place.everywhere and not look.rectangles and rectangles > _MOST_IN_A_PANEL)


def draw_anchors(
    source: PictureLike,
    picture: Image.Image,
    spec: AnchorSpec,
    layout: Layout,
    place: Place,
    look: Look,
    shown: list[Anchor],
    spec_flags: dict[str, str] | None = None,
) -> Drawing:
    """`shown` are the `anchors_to_show`, and `spec_flags` name the spec in the command that the page shows."""
    if layout.points:
        panels = _point_panels(picture, layout, place, look)
    else:
        panels = _box_panels(picture, layout, place, look, shown)

    def page() -> str:
        from anchorviz.render.explorer import explorer_page  # jinja2 is slow to import

        if place.everywhere or look.heat or look.zoom or look.crop:
            raise UsageError(
                "`everywhere=`, `heat=`, `zoom=` and `crop=` are for figures; a page shows one centre at a time"
            )
        refuse_style(look.style, "a page")
        path = public_path(source) if isinstance(source, str | os.PathLike) else None
        return explorer_page(picture, path, spec, layout, place, spec_flags, look.notation.coords, look.notation.format)

    def frames() -> list[Frame]:
        if place.at or place.cell or place.everywhere or look.heat or look.zoom:
            raise UsageError(
                "an animation visits each cell in turn, so `at=`, `cell=`, `everywhere=`, `heat=` and `zoom=` "
                "have no effect"
            )
        return sweep_frames(picture, layout, place)

    caption = sizes_remark(layout) if layout.points else ""
    return Drawing(
        panels,
        Fonts(look.font),
        crop=look.crop,
        caption=caption,
        source=source,
        anchors=shown,
        page=page,
        frames=frames,
        style=look.style,
    )


def _point_panels(picture: Image.Image, layout: Layout, place: Place, look: Look) -> list[Panel]:
    if look.heat:
        raise UsageError("`heat=` counts the boxes over each pixel, and points have none; `everywhere=` draws them all")
    cells = place.cells(layout)
    if not place.everywhere:
        title = f"Anchor points near {place.describe(layout)}"
        panel = points_panel(picture, layout, cells)
        is_enlarged = look.zoom or (not look.crop and _is_a_speck(panel))
        panels = [replace(panel, title=title, zoom=is_enlarged)]
    else:
        panels = [whole_level_panel(picture, layout, number, cell, look.zoom) for number, cell in cells.items()]
    if look.crop and len(panels) == 1:
        # A cropped figure has no room for its caption.
        return [replace(panels[0], key=[*panels[0].key, KeyEntry("in the network input's pixels")])]
    return panels


def _box_panels(picture: Image.Image, layout: Layout, place: Place, look: Look, shown: list[Anchor]) -> list[Panel]:
    cells = place.cells(layout)
    are_coarse = all(max(layout.levels[number].rows, layout.levels[number].cols) <= _COARSE for number in cells)
    panels = []
    for number, cell in cells.items():
        on_level = [anchor for anchor in shown if anchor.level == number]
        at_centre = [anchor for anchor in on_level if (anchor.row, anchor.col) == cell]
        panel = replace(cell_panel(picture, layout, number, cell, at_centre), zoom=look.zoom)
        if _is_a_heat_map(layout, number, place, look):
            panel = replace(panel, heat=_density(layout, number, place.shape_numbers(layout, number)))
        elif place.everywhere and on_level:
            faint_boxes = [_faint_box(anchor) for anchor in on_level]
            panel = replace(panel, boxes=[*faint_boxes, *panel.boxes])
        elif len(cells) > 1:
            panel = replace(panel, zoom=look.zoom or not are_coarse)
        elif len(layout.levels) > 1 and not look.crop and _is_a_speck(panel):
            panel = replace(panel, zoom=True)
        panels.append(panel)
    return panels


def _is_a_speck(panel: Panel) -> bool:
    x1, y1, x2, y2 = panel.focus or hull([box.xyxy for box in panel.boxes])
    return max(x2 - x1, y2 - y1) < _SPECK * max(panel.picture.size)


def _faint_box(anchor: Anchor) -> Box:
    return anchor_box(anchor)._replace(label="", faint=True)


def _density(layout: Layout, number: int, shapes: list[int]) -> Heat:
    """How many anchors cover each point: per shape, the count along x times the count along y."""
    frame = layout.frame
    xs, ys = frame.point_to_input(_sample_points(frame.picture_width), _sample_points(frame.picture_height))
    by_column, by_row = edge_tables(layout, layout.levels[number])
    lefts, _, rights, _ = by_column.T
    _, tops, _, bottoms = by_row.T
    across = _spans_over(xs, starts=lefts[shapes], ends=rights[shapes])
    down = _spans_over(ys, starts=tops[shapes], ends=bottoms[shapes])
    counts = down.T @ across
    return Heat(
        counts,
        extent=(0, 0, frame.picture_width, frame.picture_height),
        top=float(counts.max()),
        caption="anchors over each pixel",
    )


def _sample_points(side: int) -> NDArray[np.float64]:
    """Evenly along a side of the picture: its pixels' middles, unless they are too many."""
    count = min(side, _HEAT_SAMPLES)
    return (np.arange(count, dtype=np.float64) + 0.5) * side / count


def _spans_over(
    points: NDArray[np.float64], starts: NDArray[np.float32], ends: NDArray[np.float32]
) -> NDArray[np.float64]:
    """[shapes, points]: how many spans have started and not yet ended. `starts` and `ends` are [shapes, cells]."""
    counts = np.empty((len(starts), len(points)))
    for shape in range(len(starts)):
        counts[shape] = np.searchsorted(starts[shape], points) - np.searchsorted(ends[shape], points)
    return counts
