"""One picture's matches as a figure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from PIL import Image

from anchorviz.core.device import Device, run_on
from anchorviz.core.heat import best_iou_map
from anchorviz.core.predictions import Predictions
from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike, as_array, as_box_array
from anchorviz.detector.layout import Layout
from anchorviz.detector.point_levels import stride_text
from anchorviz.detector.shares import in_pixels, objects_in_pixels
from anchorviz.errors import UsageError
from anchorviz.figures.anchors import Look
from anchorviz.figures.drawing import Drawing
from anchorviz.figures.listing import IN_PICTURE
from anchorviz.figures.match_close_ups import Subject, are_scattered, are_small, with_close_ups, zoomed_one_by_one
from anchorviz.figures.match_marks import (
    count_text,
    counted_objects,
    is_a_crowd,
    level_key,
    object_key,
    object_names,
    positive_dots,
    rule_sentences,
)
from anchorviz.figures.match_matrix import matrix_drawing
from anchorviz.figures.match_order import match_typed
from anchorviz.figures.match_others import Others, others
from anchorviz.figures.match_steps import match_steps
from anchorviz.figures.object_matches import PictureMatch, match_picture
from anchorviz.figures.shown_positives import Positive, shown_positives
from anchorviz.figures.troubles import trouble_count
from anchorviz.files.pictures import PictureLike, as_picture
from anchorviz.frameworks.specs import SpecLike, as_spec
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import (
    ALARM,
    INK,
    WHITE,
    Box,
    Dots,
    Heat,
    KeyEntry,
    Panel,
    colour_of,
    grid_of,
    hull,
    level_colours,
)
from anchorviz.render.style import Style, as_style
from anchorviz.text import counted, iou_text, shape_label

_MOST_SHAPES_IN_THE_KEY = 4
_MOST_POSITIVES_AN_OBJECT = 100


class Shown(NamedTuple):
    """Which anchors a figure shows. The fields are `draw_matches`'s arguments."""

    top: int | None = None
    ignored: bool = False
    background: bool = False
    # Those whose heat maps are shown; by default, all.
    levels: Sequence[int] = ()


def draw_matches(
    picture: PictureLike,
    boxes: ArrayLike,
    spec: SpecLike | None = None,
    labels: "ArrayLike | None" = None,
    *,
    predictions: Predictions | None = None,
    classes: "ArrayLike | None" = None,
    anchors: "ArrayLike | None" = None,
    top: int | None = None,
    ignored: bool = False,
    background: bool = False,
    heat: bool = False,
    crop: bool = False,
    zoom: bool = False,
    font: str | None = None,
    style: Style | None = None,
    device: Device = "auto",
) -> Drawing:
    """Draw objects with the anchors that the spec's rule makes their positives.

    Objects are white, or red where `audit` finds a trouble. A positive has its shape's colour and its
    IoU, and a forced one is dashed. Where anchors tie as an object's best, the one nearest its centre is drawn for
    them all, unless another object has a claim to it. Past 12 objects, only the misses are labelled.
    Where most objects are small, up to six are enlarged beside the picture.

    Points are dots, coloured by level. The task-aligned rule shows its candidates, unless it gets `predictions`.

    Args:
        picture: A path, a Pillow image, an H×W×C array or tensor, or (height, width) for a blank canvas.
        boxes: The objects, as [N, 4] xyxy in the picture's pixels. Boxes that all look like shares of the picture
            are read as such, with a note.
        spec: An `AnchorSpec` or the path of a spec file. By default `AnchorSpec()`.
        labels: A name or number for each box.
        predictions: A model's outputs, as `match` takes them.
        classes: Each object's column in the predicted scores. By default the labels, if they are whole numbers.
        anchors: A few boxes, written as `boxes` are, in place of the spec's grid. All are drawn, beside their IoU
            matrix and the order in which they are labelled.
        top: The most positives to draw for an object, from 0 to 100; those that nearly repeat a better one are left
            out. By default 3 for up to three objects, 2 for up to six, and otherwise 1; of points, all.
        ignored: Also draw ignored anchors, grey and dashed: all of a few, or else one near each object.
        background: Likewise for the background, in plain grey.
        heat: Show the best IoU at each cell, one panel a level.
        crop: Cut the boxes at the picture's edge, where the figure would otherwise grow to hold them.
        zoom: Enlarge the surroundings of the objects; of scattered ones, up to six one by one.
        font: An installed family or a font file, for the text.
        style: A title, colours, labels off, the text's size or the figure's width.
        device: Where the matching runs.

    Returns:
        A `Drawing`. Saved as a .gif, it shows the matching step by step.

    Raises:
        UsageError: For boxes that are reversed or not finite, and unless there is one label for each box.
    """
    image = as_picture(picture)
    spec = as_spec(spec)
    layout = spec.layout(image.height, image.width)
    look = Look(crop=crop, zoom=zoom, heat=heat, font=font, style=as_style(style))
    shown = Shown(top=top, ignored=ignored, background=background)
    corners, notes = objects_in_pixels(as_box_array(boxes, "boxes").tolist(), image.height, image.width)
    names = label_texts(labels)
    if predictions is not None and classes is None and names and all(name.isdecimal() for name in names):
        classes = [int(name) for name in names]

    def draw_on(chosen: torch.device) -> Drawing:
        if anchors is None:
            matched = match_picture(layout, corners, names, chosen, predictions, classes)
            return match_drawing(image, matched, look, shown)
        if shown != Shown() or heat or crop or zoom or predictions is not None or classes is not None:
            raise UsageError("typed anchors are all drawn in one way; only the font and the style change the figure")
        typed, anchor_notes = in_pixels(as_box_array(anchors, "anchors").tolist(), image.height, image.width)
        notes.extend(note for note in anchor_notes if note not in notes)
        size_hw = image.height, image.width
        return matrix_drawing(image, match_typed(typed, corners, names, spec, size_hw, chosen), look)

    drawing = run_on(device, draw_on)
    drawing.notes.extend(notes)
    return replace(drawing, source=picture)


def label_texts(labels: "ArrayLike | None") -> list[str] | None:
    if labels is None:
        return None
    return [str(label) for label in as_array(labels, "labels").reshape(-1).tolist()]


def match_drawing(image: Image.Image, matched: PictureMatch, look: Look, shown: Shown) -> Drawing:
    """The picture is only handed on to the panels: all measures come from the layout."""
    layout = matched.layout
    fonts = Fonts(look.font)
    drawing = partial(Drawing, fonts=fonts, crop=look.crop, style=look.style)
    top = None if shown.top is None else checks.whole_number("`top=`", shown.top, 0, _MOST_POSITIVES_AN_OBJECT)
    rest = _others_asked_for(matched, shown)
    has_dots = bool(layout.points) or not matched.uses_iou
    if has_dots:
        panel = _points_panel(image, matched, look, top, fonts)
        subjects = _point_subjects(matched, fonts)
    else:
        positives = shown_positives(matched, _default_top(len(matched.objects)) if top is None else top)
        objects_only = Panel(image, _object_boxes(matched, fonts), zoom=look.zoom)
        if look.heat:
            numbers = shown.levels or range(len(layout.levels))
            panels = [_heat_panel(objects_only, matched, positives, number) for number in numbers]
            return drawing([_with_others(panel, rest) for panel in panels])
        panel, subjects = _anchors_panel(objects_only, matched, positives, fonts)
    panel = _with_others(panel, rest)

    def own_key(number: int) -> list[KeyEntry]:
        alone = matched._replace(objects=[matched.objects[number]])
        if has_dots:
            key = level_key(alone, fonts) + object_key(alone)
        else:
            key = _key(alone, [each for each in positives if each.object == number])
        return key + [kind.entry for kind in rest]

    def own_dots(number: int) -> list[Dots]:
        aside = [dots for kind in rest for dots in kind.dots]
        return aside + positive_dots(matched, top, owner=number) if has_dots else aside

    objects = [panel.boxes[subject.box].xyxy for subject in subjects]
    if look.zoom and are_scattered(objects):
        panels = zoomed_one_by_one(panel, subjects, own_key, own_dots)
        some = f"{len(panels)} of the {len(objects):,} objects. " if len(panels) < len(objects) else ""
        return drawing(panels, caption=some + panel.caption)
    if is_a_crowd(matched):
        panel = replace(panel, key=[*panel.key, KeyEntry(trouble_count(matched.reasons, layout.matcher))])
    picture_side = max(layout.frame.picture_width, layout.frame.picture_height)
    if are_small(objects, picture_side) and look.style.labels and not (look.zoom or look.crop):
        panel = with_close_ups(panel, subjects, own_dots, names_all=not is_a_crowd(matched))
    return drawing([panel], frames=partial(match_steps, panel, matched))


def _anchors_panel(
    objects_only: Panel, matched: PictureMatch, positives: Sequence[Positive], fonts: Fonts
) -> tuple[Panel, list[Subject]]:
    layout = matched.layout
    anchors = [_positive_box(each, matched) for each in positives]
    if is_a_crowd(matched):
        # The objects go on top, so that a miss is never hidden.
        boxes = [*anchors, *objects_only.boxes]
        first_anchor, first_object = 0, len(anchors)
    else:
        boxes = [*objects_only.boxes, *anchors]
        first_anchor, first_object = len(objects_only.boxes), 0
    subjects = []
    for number, (each, name) in enumerate(zip(matched.objects, object_names(matched, fonts), strict=True)):
        title = f"{name}: IoU {_iou_label(each.best_iou or 0, layout)}"
        subjects.append(Subject(number, title, is_missed=bool(each.reason), box=first_object + number, companions=[]))
    for place, positive in enumerate(positives, first_anchor):
        subjects[positive.object].companions.append(place)
    grid = grid_of(layout, layout.levels[0]) if len(layout.levels) == 1 else None
    return replace(objects_only, boxes=boxes, grid=grid, key=_key(matched, positives)), subjects


def _point_subjects(matched: PictureMatch, fonts: Fonts) -> list[Subject]:
    """For the boxes of `counted_objects`."""
    enlarged = [number for number, each in enumerate(matched.objects) if each.enlarged_box]
    subjects = []
    for number, (each, name) in enumerate(zip(matched.objects, object_names(matched, fonts), strict=True)):
        title = f"{name}: {counted(each.real, matched.finds) if each.real else count_text(each)}"
        subjects.append(Subject(number, title, is_missed=bool(each.reason), box=len(enlarged) + number, companions=[]))
    for place, number in enumerate(enlarged):
        subjects[number].companions.append(place)
    return subjects


def _others_asked_for(matched: PictureMatch, shown: Shown) -> list[Others]:
    kinds = []
    if shown.ignored:
        kinds.append(others(matched, "ignored"))
    if shown.background:
        kinds.append(others(matched, "background"))
    return kinds


def _with_others(panel: Panel, kinds: Sequence[Others]) -> Panel:
    for kind in kinds:
        panel = replace(
            panel, boxes=[*panel.boxes, *kind.boxes], dots=[*kind.dots, *panel.dots], key=[*panel.key, kind.entry]
        )
    return panel


def _points_panel(image: Image.Image, matched: PictureMatch, look: Look, top: int | None, fonts: Fonts) -> Panel:
    if look.heat:
        raise UsageError("`heat=` shows the best IoU at each cell, which says nothing of points; leave it out")
    caption = f"{rule_sentences(matched)} A label counts the object's {matched.finds}s"
    caption += "." if top is None else f", of which up to {top} are drawn."
    objects = counted_objects(matched, fonts)
    key = level_key(matched, fonts) + object_key(matched)
    if look.crop and matched.matches.are_candidates:
        # A cropped figure has no room for its caption.
        key.append(KeyEntry("dots are only candidates"))
    return Panel(
        image,
        objects,
        dots=positive_dots(matched, top),
        key=key,
        caption=caption,
        title=f"{matched.layout.matcher.title}: {counted(len(matched.matches), matched.finds)}",
        zoom=look.zoom,
        focus=hull([box.xyxy for box in objects]) if objects else None,
    )


def _default_top(objects: int) -> int:
    if objects <= 3:
        return 3
    if objects <= 6:
        return 2
    return 1


def _heat_panel(objects_only: Panel, matched: PictureMatch, positives: Sequence[Positive], number: int) -> Panel:
    """The objects over level `number`'s heat map, with their positives on that level."""
    layout = matched.layout
    level = layout.levels[number]
    on_level = [each for each in positives if layout.site(each.anchor).level == number]
    positive_boxes = [_positive_box(each, matched) for each in on_level]
    best_ious = best_iou_map(layout, level, matched.truth).cpu().numpy()
    return replace(
        objects_only,
        boxes=[*objects_only.boxes, *positive_boxes],
        key=_key(matched, on_level),
        heat=Heat(best_ious, extent=grid_of(layout, level).extent, top=1.0, caption="best IoU at each cell"),
        title=f"Level {number}: step {level.describe_step()}",
        subtitle=f"{level.rows}×{level.cols} cells",
    )


def _key(matched: PictureMatch, positives: Sequence[Positive]) -> list[KeyEntry]:
    key = object_key(matched)
    key += _shape_entries(matched.layout, positives)
    forced = [each for each in positives if each.forced]
    if forced:
        text = "forced, or tied with it" if any(each.is_stand_in for each in forced) else "forced"
        key.append(KeyEntry(text, INK, dashed=True))
    return key


def _is_coloured_by_level(layout: Layout) -> bool:
    """With one shape a level, as ATSS has, the shapes' colours would all be the same."""
    return len(layout.levels) > 1 and all(level.per_cell == 1 for level in layout.levels)


def _shape_entries(layout: Layout, positives: Sequence[Positive]) -> list[KeyEntry]:
    sites = [layout.site(each.anchor) for each in positives]
    if _is_coloured_by_level(layout):
        levels = sorted({site.level for site in sites})
        return [KeyEntry(f"stride {stride_text(layout, level)}", level_colours(layout)[level]) for level in levels]
    shapes = sorted({(site.shape, layout.levels[site.level].shapes[site.shape]) for site in sites})
    # Levels share their colours, and a key cannot name one colour twice.
    colours = {colour_of(number) for number, _ in shapes}
    if len(colours) < len(shapes) or len(shapes) > _MOST_SHAPES_IN_THE_KEY:
        return [KeyEntry("other colours: positive anchors")]
    return [KeyEntry(shape_label(shape.size, shape.ratio), colour_of(number)) for number, shape in shapes]


def _object_boxes(matched: PictureMatch, fonts: Fonts) -> list[Box]:
    corners = IN_PICTURE.tuples(matched.layout, [each.box for each in matched.objects])
    boxes = []
    for each, name, xyxy in zip(matched.objects, object_names(matched, fonts), corners, strict=True):
        if not each.reason and is_a_crowd(matched):
            boxes.append(Box(xyxy, WHITE, faint=True))
        elif not each.reason:
            boxes.append(Box(xyxy, WHITE, label=name))
        elif is_a_crowd(matched):
            iou = _iou_label(each.best_iou or 0, matched.layout)
            boxes.append(Box(xyxy, ALARM, label=f"{name}, IoU {iou}", short_label=iou))
        elif each.forced:
            boxes.append(Box(xyxy, ALARM, label=name))
        else:
            boxes.append(Box(xyxy, ALARM, label=f"{name}: {each.reason}", short_label=name))
    return boxes


def _positive_box(positive: Positive, matched: PictureMatch) -> Box:
    layout = matched.layout
    (xyxy,) = IN_PICTURE.tuples(layout, [positive.box])
    site = layout.site(positive.anchor)
    colour = level_colours(layout)[site.level] if _is_coloured_by_level(layout) else colour_of(site.shape)
    if is_a_crowd(matched):
        return Box(xyxy, colour, dashed=positive.forced, faint=True)
    iou = _iou_label(positive.iou, layout)
    return Box(xyxy, colour, label=f"IoU {iou}", dashed=positive.forced, short_label=iou)


def _iou_label(iou: float, layout: Layout) -> str:
    return iou_text(iou, layout.matcher.iou_threshold or 0)
