"""Units or presets side by side."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from anchorviz.detector.arrays import ArrayLike, as_box_array
from anchorviz.detector.layout import Layout
from anchorviz.detector.place import Place, one_or_many
from anchorviz.detector.point_levels import sizes_remark, stride_text
from anchorviz.detector.shapes import RELATIVE_UNITS, Shape
from anchorviz.detector.shares import objects_in_pixels
from anchorviz.detector.spec import AnchorSpec
from anchorviz.errors import UsageError
from anchorviz.figures.anchors import Look
from anchorviz.figures.cell import cell_panel
from anchorviz.figures.drawing import Drawing
from anchorviz.figures.listing import Anchor, list_anchors
from anchorviz.figures.points import points_panel
from anchorviz.files.pictures import PictureLike, as_picture
from anchorviz.frameworks.specs import SpecLike, as_spec
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import Panel
from anchorviz.render.style import Style, as_style
from anchorviz.text import counted

if TYPE_CHECKING:
    from anchorviz.core.device import Device
    from anchorviz.figures.rule_comparison import RuleComparison


class _Formula(NamedTuple):
    whose: str
    text: str


_FORMULAS = {
    "area": _Formula("As intended", "w = s√(WHr), h = s√(WH/r)"),
    "height": _Formula("d2l's code", "w = sH√r, h = sH/√r"),
    "sides": _Formula("d2l's text, and SSD", "w = sW√r, h = sH/√r"),
}
_INTENDED = "A box of size s and ratio r is meant to have the area s²WH and w/h = r. Here W = {:,} and H = {:,}."
# Of a detector's levels, the one shown has anchors nearest this share of the picture.
_CLEAREST_SIZE = 0.35


class Measured(NamedTuple):
    """An anchor as it really lies on the picture."""

    anchor: Anchor
    # √(wh/WH) and w/h.
    true_size: float
    true_ratio: float
    # Its area over s²WH; None for sizes in pixels.
    share: float | None


class Side(NamedTuple):
    """One panel of a comparison: a level of a spec."""

    name: str
    spec: AnchorSpec
    layout: Layout
    level: int
    anchors: list[Measured]


class Comparison(NamedTuple):
    sides: list[Side]
    drawing: Drawing


def in_each_unit(spec: AnchorSpec) -> list[AnchorSpec]:
    return [spec.replace(unit=unit, name="") for unit in RELATIVE_UNITS]


def name_of(spec: AnchorSpec) -> str:
    return spec.name or f"--unit {spec.unit}"


def compare(
    picture: PictureLike,
    specs: SpecLike | Sequence[SpecLike] | None = None,
    at: tuple[int, int] | None = None,
    *,
    objects: "ArrayLike | None" = None,
    labels: "ArrayLike | None" = None,
    level: int | None = None,
    crop: bool = False,
    font: str | None = None,
    style: Style | None = None,
    device: "Device" = "auto",
) -> "Comparison | RuleComparison":
    """Draw several specs side by side on one picture, or one spec in the three relative units.

    Given `objects`, each panel shows the anchors that its spec's rule makes positive for them.

    >>> sides = compare((100, 400), AnchorSpec(sizes=[0.5], ratios=[1])).sides
    >>> [(side.spec.unit, round(side.anchors[0].true_ratio, 3)) for side in sides]
    [('area', 1.0), ('height', 1.0), ('sides', 4.0)]

    Args:
        picture: A path, a Pillow image, an H×W×C array or tensor, or (height, width) for a blank canvas.
        specs: A list of specs or spec files, each of which gets a panel. One spec, by default `AnchorSpec()`, is
            shown in the units "area", "height" and "sides".
        at: A pixel of the picture as (row, column); each panel shows the centre nearest it. By default the middle.
        objects: [N, 4] xyxy in the picture's pixels, or all in shares of it. Not with `at` or `level`.
        labels: A name or number for each object.
        level: The level to show, from 0. By default each spec's level whose anchors are nearest a third of the
            picture, and the first of those that tie; of points, the coarsest.
        crop: Cut the boxes at the picture's edge.
        font: An installed family or a font file, for the text.
        style: A title, colours, labels off, the text's size or the figure's width.
        device: Where the anchors are computed. The result is the same on all, and "auto" does not load torch.

    Returns:
        `drawing` is the figure. `sides` has each panel's `name`, `spec`, `layout`, `level` and `anchors`, with the
        `true_size` and `true_ratio` that each anchor has on the picture. With `objects`, a side has `name`, `spec`,
        `layout`, the `matches`, and `objects`, each with its counts: `real`, `forced` and `per_level`.
    """
    look = Look(crop=crop, font=font, style=as_style(style))
    if objects is not None:
        if at is not None or level is not None:
            raise UsageError("with objects, every anchor takes part, so `at=` and `level=` have no effect")
        return _compare_for(picture, _specs_to_compare(specs), objects, labels, look, device)
    if labels is not None:
        raise UsageError("labels name the objects, and have no effect without them")
    return compare_at(picture, _specs_to_compare(specs), Place(at=at, levels=one_or_many(level)), look, device)


def _compare_for(
    source: PictureLike,
    specs: Sequence[AnchorSpec],
    objects: ArrayLike,
    labels: "ArrayLike | None",
    look: Look,
    device: "Device",
) -> "RuleComparison":
    # Only matching needs torch.
    from anchorviz.figures.matches import label_texts
    from anchorviz.figures.rule_comparison import compare_rules

    image = as_picture(source)
    boxes, notes = objects_in_pixels(as_box_array(objects, "objects").tolist(), image.height, image.width)
    compared = compare_rules(image, specs, boxes, label_texts(labels), look, device)
    compared.drawing.notes.extend(notes)
    return compared._replace(drawing=replace(compared.drawing, source=source))


def _specs_to_compare(specs: SpecLike | Sequence[SpecLike] | None) -> list[AnchorSpec]:
    if isinstance(specs, list | tuple):
        return [as_spec(each) for each in specs]
    return in_each_unit(as_spec(specs))  # type: ignore[arg-type]


def compare_at(
    source: PictureLike,
    specs: Sequence[AnchorSpec],
    place: Place,
    look: Look,
    device: "Device" = "auto",
) -> Comparison:
    """One panel for each spec and each of the place's levels."""
    picture = as_picture(source)
    fonts = Fonts(look.font)
    sides = []
    panels = []
    for number, spec in enumerate(specs, 1):
        layout = spec.layout(picture.height, picture.width)
        name = name_of(spec)
        title = fonts.readable(name, stand_in=f"spec {number}")
        levels = place.level_numbers(layout) if place.levels else [_clearest_level(layout)]
        for level in levels:
            on_level = replace(place, levels=(level,))
            anchors = list_anchors(layout, on_level.sites(layout), device=device)
            measured = [_measured(anchor, layout) for anchor in anchors]
            side = Side(name=name, spec=spec, layout=layout, level=level, anchors=measured)
            panel = _panel(picture, layout, level, on_level.cells(layout)[level], anchors)
            sides.append(side)
            if formula := _formula_of(side):
                panel = replace(panel, title=f"{formula.whose} ({name})", subtitle=formula.text, remark=_outcome(side))
            else:
                panel = replace(panel, title=title, subtitle=_subtitle(side))
            panels.append(panel)
    caption = _INTENDED.format(picture.width, picture.height) if any(map(_formula_of, sides)) else ""
    drawing = Drawing(panels, fonts, crop=look.crop, caption=caption, source=source, style=look.style)
    return Comparison(sides, drawing)


def _formula_of(side: Side) -> _Formula | None:
    """For a spec that only its unit names."""
    return None if side.spec.name or side.layout.points else _FORMULAS.get(side.spec.unit)


def _outcome(side: Side) -> str:
    """A unit changes the area and the ratio of all its boxes alike, so the first stands for them."""
    first = side.anchors[0]
    stretch = first.true_ratio / first.anchor.ratio
    ratio = "r" if math.isclose(stretch, 1, abs_tol=0.005) else f"{stretch:.3g} r"
    return f"{first.share:.0%} of the intended area; w/h = {ratio}"


def _panel(picture: Image.Image, layout: Layout, level: int, cell: tuple[int, int], anchors: list[Anchor]) -> Panel:
    if layout.points:
        return replace(points_panel(picture, layout, {level: cell}), caption=sizes_remark(layout))
    return cell_panel(picture, layout, level, cell, anchors)


def _subtitle(side: Side) -> str:
    if side.layout.points:
        return (
            f"{counted(side.layout.count, 'point')}; level {side.level}, stride {stride_text(side.layout, side.level)}"
        )
    step = side.layout.levels[side.level].describe_step()
    return f"{counted(side.layout.count, 'anchor')}; level {side.level}, step {step}"


def _clearest_level(layout: Layout) -> int:
    if layout.points:
        steps = [level.step_x for level in layout.levels]
        return steps.index(max(steps))
    wanted_area = _CLEAREST_SIZE**2 * layout.frame.resized_height * layout.frame.resized_width
    distances = []
    for level in layout.levels:
        mean_area = sum(shape.width * shape.height for shape in level.shapes) / level.per_cell
        distances.append(abs(math.log(mean_area / wanted_area)))
    return distances.index(min(distances))


def _measured(anchor: Anchor, layout: Layout) -> Measured:
    frame = layout.frame
    in_input = layout.levels[anchor.level].shapes[anchor.shape]
    on_picture = Shape.from_sides(in_input.width / frame.scale_x, in_input.height / frame.scale_y)
    true_size = on_picture.size / math.sqrt(frame.picture_width * frame.picture_height)
    share = (true_size / anchor.size) ** 2 if layout.relative else None
    return Measured(anchor, true_size=true_size, true_ratio=on_picture.ratio, share=share)
