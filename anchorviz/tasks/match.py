"""One picture's matches, object by object and as a figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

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
from anchorviz.spec.text import counted
from anchorviz.tasks.draw import Look
from anchorviz.tasks.drawing import Drawing, grid_of
from anchorviz.tasks.listing import IN_PICTURE

# A positive this much like one already shown adds nothing to the figure.
_NEARLY_THE_SAME_IOU = 0.8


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


def match_picture(
    layout: Layout, boxes: Any, labels: Sequence[str] | None, device: Device = "auto"
) -> PictureMatch:
    """`boxes` are xyxy in the picture's pixels."""
    truth = layout.to_input(as_boxes(boxes).float())
    labels = [""] * len(truth) if labels is None else labels
    if len(labels) != len(truth):
        raise UsageError(f"got {len(labels)} labels for {counted(len(truth), 'box')}; give one each")
    matches = match(layout, truth, device=device)
    counts = (
        torch.bincount(matches.object[chosen], minlength=len(truth))
        for chosen in (~matches.forced, matches.forced)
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
    return match_drawing(image, matched, Look(crop=crop, heat=heat, font=font), top, source=picture)


def match_drawing(
    image: Any,
    matched: PictureMatch,
    look: Look,
    top: int | None,
    levels: Sequence[int] = (),
    source: Any = None,
) -> Drawing:
    """`levels` picks those whose heat maps are shown."""
    layout, objects, fonts = matched.layout, matched.objects, Fonts(look.font)
    top = (
        checks.whole_number("--top", top, 0, 100)
        if top is not None
        else 3
        if len(objects) <= 3
        else 2
        if len(objects) <= 6
        else 1
    )
    class_number = {
        label: number for number, label in enumerate(dict.fromkeys(each.label for each in objects))
    }
    shown = _shown_positives(matched, top)
    truths, anchors = [], []
    for number, (each, box) in enumerate(
        zip(objects, IN_PICTURE.tuples(layout, [o.box for o in objects]), strict=True)
    ):
        name = (
            fonts.readable(each.label, f"class {class_number[each.label]}")
            if each.label
            else f"object {number}"
        )
        truths.append(
            Box(
                box, WHITE, name if each.real + each.forced else f"{name}: unmatched", short_label=str(number)
            )
        )
        for index, xyxy, iou, forced in shown[number]:
            site = layout.site(index)
            anchors.append(
                (
                    site.level,
                    Box(xyxy, colour_of(site.shape), f"IoU {iou:.2f}", forced, short_label=f"{iou:.2f}"),
                )
            )
    if len(objects) > 30:
        # In a crowd, only what went wrong is worth a label.
        anchors = [
            (level, box if box.dashed else box._replace(label="", faint=True)) for level, box in anchors
        ]
        truths = [
            box._replace(short_label="", label=box.label * (not each.real))
            for box, each in zip(truths, objects, strict=True)
        ]
    key = [KeyEntry("object", WHITE), KeyEntry("positive anchor", colour_of(0))]
    key += [KeyEntry("forced: below the threshold", colour_of(0), dashed=True)] * any(
        box.dashed for _, box in anchors
    )
    if not look.heat:
        grid = grid_of(layout, layout.levels[0]) if len(layout.levels) == 1 else None
        panels = [Panel(image, [*truths, *(box for _, box in anchors)], grid=grid, key=key, zoom=look.zoom)]
    else:
        panels = [
            Panel(
                image,
                [*truths, *(box for level, box in anchors if level == number)],
                heat=_heat(matched, number),
                key=key,
                title=f"Level {number}: step {layout.levels[number].describe_step()}",
                subtitle=f"{layout.levels[number].rows}×{layout.levels[number].cols} cells",
                zoom=look.zoom,
            )
            for number in levels or range(len(layout.levels))
        ]
    return Drawing(panels, fonts, look.crop, source)


def _heat(matched: PictureMatch, number: int) -> Heat:
    level = matched.layout.levels[number]
    values = best_iou_map(matched.layout, level, matched.truth).cpu().numpy()
    return Heat(values, grid_of(matched.layout, level).extent, 1.0, "best IoU at each cell")


def _shown_positives(matched: PictureMatch, top: int) -> list[list[tuple[int, Xyxy, float, bool]]]:
    """Per object: (anchor, box in the picture, IoU, forced) for its best few positives that look different."""
    matches, layout = matched.matches, matched.layout
    by_object = matches.object.argsort(stable=True).split(
        [each.real + each.forced for each in matched.objects]
    )
    shown = []
    for each, own in zip(matched.objects, by_object, strict=False):
        picks = []
        if top and len(own):
            boxes, iou = matches.anchor_boxes(own), matches.iou[own]
            # Of anchors that tie, the one nearest the object's centre stands for them all.
            if (
                each.anchor is not None
                and each.anchor_box
                and each.ties > 1
                and float(iou.max()) == each.best_iou
            ):
                picks.append((each.anchor, each.anchor_box, each.best_iou, not each.real))
                iou = iou.masked_fill(iou >= each.best_iou * (1 - TIE), -1)
            while len(picks) < top:
                if picks:
                    iou = iou.masked_fill(
                        corner_iou(boxes.T, boxes.new_tensor(picks[-1][1])[:, None]) > _NEARLY_THE_SAME_IOU,
                        -1,
                    )
                if iou[best := int(iou.argmax())] < 0:
                    break
                place = own[best]
                picks.append(
                    (
                        int(matches.anchor[place]),
                        tuple(boxes[best].tolist()),
                        float(iou[best]),
                        bool(matches.forced[place]),
                    )
                )
                iou[best] = -1
        in_picture = IN_PICTURE.tuples(layout, [pick[1] for pick in picks])
        shown.append([(pick[0], box, *pick[2:]) for pick, box in zip(picks, in_picture, strict=True)])
    return shown
