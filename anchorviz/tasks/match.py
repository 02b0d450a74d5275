"""One picture's matches, object by object and as a figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from PIL import Image

from anchorviz.core.boxes import as_boxes, corner_iou
from anchorviz.core.device import Device
from anchorviz.core.heat import best_iou_map
from anchorviz.core.matching import TIE, Matches, match
from anchorviz.errors import UsageError
from anchorviz.files.pictures import as_picture
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import WHITE, Box, Heat, KeyEntry, Panel, colour_of
from anchorviz.spec import checks
from anchorviz.spec.anchor_spec import AnchorSpec
from anchorviz.spec.checks import Xyxy
from anchorviz.spec.layout import Layout
from anchorviz.spec.text import counted, iou_text
from anchorviz.tasks.draw import Look
from anchorviz.tasks.drawing import Drawing, grid_of
from anchorviz.tasks.listing import IN_PICTURE

# A positive this much like one already shown adds nothing to the figure.
_NEARLY_THE_SAME_IOU = 0.7
# Past this many objects, only what went wrong is worth a label.
_CROWD = 30


class ObjectMatch(NamedTuple):
    label: str
    # In the network input's pixels.
    box: Xyxy
    best_iou: float
    real: int
    forced: int
    # The best anchor; None for an object that overlaps none.
    anchor: int | None = None
    anchor_box: Xyxy | None = None
    offsets: tuple[float, ...] | None = None
    ties: int = 0


class PictureMatch(NamedTuple):
    layout: Layout
    truth: torch.Tensor
    matches: Matches
    objects: list[ObjectMatch]


class _Shown(NamedTuple):
    anchor: int
    box: Sequence[float]
    iou: float
    forced: bool


def match_picture(layout: Layout, boxes: Any, labels: Sequence[str] | None, device: Device = "auto") -> PictureMatch:
    """`boxes` are xyxy in the picture's pixels."""
    truth = layout.to_input(as_boxes(boxes).float())
    labels = [""] * len(truth) if labels is None else labels
    if len(labels) != len(truth):
        raise UsageError(f"got {len(labels)} labels for {counted(len(truth), 'box')}; give one each")
    matches = match(layout, truth, device=device)
    counts = (
        torch.bincount(matches.object[chosen], minlength=len(truth)) for chosen in (~matches.forced, matches.forced)
    )
    columns = labels, map(tuple, truth.tolist()), *(column.tolist() for column in (matches.best_iou, *counts))
    objects = [ObjectMatch(*row) for row in zip(*columns, strict=True)]
    best = matches.best
    for number, anchor, box, offsets, ties in zip(
        *(column.tolist() for column in (best.pairs.object, best.pairs.anchor, *best[1:])), strict=True
    ):
        objects[number] = objects[number]._replace(
            anchor=anchor, anchor_box=tuple(box), offsets=tuple(offsets), ties=ties
        )
    return PictureMatch(layout, truth.to(matches.anchor.device), matches, objects)


def draw_matches(
    picture: Any,
    boxes: Any,
    spec: AnchorSpec | None = None,
    labels: Sequence[str] | None = None,
    *,
    top: int | None = None,
    heat: bool = False,
    crop: bool = False,
    font: str | None = None,
) -> Drawing:
    """Objects, as xyxy in the picture's pixels, with their `top` best positives; forced ones are dashed."""
    image = as_picture(picture)
    matched = match_picture((spec or AnchorSpec()).layout(image.height, image.width), boxes, labels)
    return replace(match_drawing(image, matched, Look(crop=crop, heat=heat, font=font), top), source=picture)


def match_drawing(
    image: Image.Image, matched: PictureMatch, look: Look, top: int | None, levels: Sequence[int] = ()
) -> Drawing:
    """`levels` picks those whose heat maps are shown."""
    layout, count, fonts = matched.layout, len(matched.objects), Fonts(look.font)
    top = checks.whole_number("--top", (3 if count <= 3 else 2 if count <= 6 else 1) if top is None else top, 0, 100)
    truths = _object_boxes(matched, fonts)
    anchors = [(layout.site(shown.anchor).level, _anchor_box(shown, matched)) for shown in _shown(matched, top)]
    key = [KeyEntry("object", WHITE), KeyEntry("positive, by shape", colour_of(0))]
    key += [KeyEntry("forced", colour_of(0), dashed=True)] * any(box.dashed for _, box in anchors)
    panel = Panel(image, [*truths, *(box for _, box in anchors)], key=key, zoom=look.zoom)
    if not look.heat:
        grid = grid_of(layout, layout.levels[0]) if len(layout.levels) == 1 else None
        return Drawing([replace(panel, grid=grid)], fonts, look.crop)
    panels = [
        replace(
            panel,
            boxes=[*truths, *(box for level, box in anchors if level == number)],
            heat=_heat(matched, number),
            title=f"Level {number}: step {layout.levels[number].describe_step()}",
            subtitle=f"{layout.levels[number].rows}×{layout.levels[number].cols} cells",
        )
        for number in levels or range(len(layout.levels))
    ]
    return Drawing(panels, fonts, look.crop)


def _object_boxes(matched: PictureMatch, fonts: Fonts) -> list[Box]:
    objects, boxes = matched.objects, []
    class_number = {label: number for number, label in enumerate(dict.fromkeys(each.label for each in objects))}
    corners = IN_PICTURE.tuples(matched.layout, [each.box for each in objects])
    for number, (each, xyxy) in enumerate(zip(objects, corners, strict=True)):
        name = fonts.readable(each.label, f"class {class_number[each.label]}") or f"object {number}"
        box = Box(xyxy, WHITE, name if each.real + each.forced else f"{name}: unmatched", short_label=str(number))
        boxes.append(box._replace(label="") if len(objects) > _CROWD and each.real else box)
    return boxes


def _anchor_box(shown: _Shown, matched: PictureMatch) -> Box:
    (xyxy,) = IN_PICTURE.tuples(matched.layout, shown.box)
    iou = iou_text(shown.iou)
    box = Box(xyxy, colour_of(matched.layout.site(shown.anchor).shape), f"IoU {iou}", shown.forced, short_label=iou)
    return box._replace(label="", faint=True) if len(matched.objects) > _CROWD and not shown.forced else box


def _heat(matched: PictureMatch, number: int) -> Heat:
    level = matched.layout.levels[number]
    values = best_iou_map(matched.layout, level, matched.truth).cpu().numpy()
    return Heat(values, grid_of(matched.layout, level).extent, 1.0, "best IoU at each cell")


def _shown(matched: PictureMatch, top: int) -> Iterator[_Shown]:
    """Each object's best few positives that look different."""
    matches = matched.matches
    by_object = matches.object.argsort(stable=True).split([each.real + each.forced for each in matched.objects])
    for each, own in zip(matched.objects, by_object, strict=False):
        boxes, iou = matches.anchor_boxes(own), matches.iou[own]
        for rank in range(min(top, len(own))):
            best = int(iou.argmax())
            place, value = own[best], float(iou[best])
            if value < 0:
                break
            shown = _Shown(int(matches.anchor[place]), boxes[best].tolist(), value, bool(matches.forced[place]))
            if rank == 0 and value >= each.best_iou * (1 - TIE) and each.anchor is not None and each.anchor_box:
                # Of anchors that tie, the one nearest the object's centre stands for them all.
                shown = shown._replace(anchor=each.anchor, box=each.anchor_box)
                iou[iou >= value * (1 - TIE)] = -1
            iou[corner_iou(boxes.T, boxes.new_tensor(shown.box)[:, None]) > _NEARLY_THE_SAME_IOU] = -1
            yield shown
