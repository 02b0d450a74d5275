"""A file of head outputs, decoded and drawn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from PIL import Image

from anchorviz.core.boxes import corner_iou
from anchorviz.core.coding import decode_at
from anchorviz.core.detection import Detections, detect
from anchorviz.core.device import Device, run_on
from anchorviz.core.head_outputs import ClassScores, four_offsets, per_anchor
from anchorviz.core.worked_nms import Verdict
from anchorviz.detector.checks import Xyxy
from anchorviz.detector.layout import Layout
from anchorviz.errors import UsageError
from anchorviz.figures.anchors import Look
from anchorviz.figures.drawing import Drawing
from anchorviz.figures.head_files import read_head_file
from anchorviz.figures.listing import IN_PICTURE
from anchorviz.figures.suppression import nms_frames
from anchorviz.files.reading import AnyPath
from anchorviz.render.fonts import Fonts
from anchorviz.render.scene import WHITE, Box, Frame, KeyEntry, Panel, colour_of
from anchorviz.text import counted

_SUPPRESSION_KEY = (KeyEntry("kept", WHITE), KeyEntry("suppressed by the box of its colour", WHITE, dashed=True))


class Detection(NamedTuple):
    anchor: int
    class_number: int
    name: str
    score: float
    # In the network input's pixels.
    box: Xyxy
    # The kept box's anchor (its own, if it was kept), and the IoU with it.
    by: int
    iou: float

    @property
    def is_kept(self) -> bool:
        return self.by == self.anchor

    def verdict(self) -> Verdict:
        return Verdict(number=self.anchor, box=self.box, score=self.score, label=self.name, by=self.by, iou=self.iou)


class Decoded(NamedTuple):
    """Both by descending score."""

    kept: list[Detection]
    suppressed: list[Detection]
    highest_score: float
    notes: list[str]
    # How NMS was run.
    iou: float
    per_class: bool


def read_predictions(path: AnyPath, layout: Layout, device: Device = "auto") -> tuple[torch.Tensor, torch.Tensor]:
    """From a file of head outputs: every anchor's box [N, 4], in the input's pixels, and probabilities [N, classes].

    Nothing is dropped or cut to the picture. A negative side becomes 0.
    """
    outputs = read_head_file(path, layout).outputs

    def decode_on(chosen: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        given = {name: values.to(chosen) for name, values in outputs.items()}
        offsets = four_offsets(given.pop("offsets"), layout.count, layout.coder)
        every_anchor = torch.arange(layout.count, device=chosen)
        scores = ClassScores(layout.head, offsets, **given).of(every_anchor)
        starts, ends = decode_at(layout, every_anchor, offsets).split(2, 1)
        boxes = torch.cat([starts, ends.maximum(starts)], 1)
        return boxes, scores[:, 1:] if layout.head.has_unused_column else scores

    return run_on(device, decode_on)


def decode_file(
    path: AnyPath,
    layout: Layout,
    names: Sequence[str],
    device: Device,
    min_score: float = 0.5,
    iou: float = 0.5,
    across_classes: bool | None = None,
) -> Decoded:
    """Read a file of head outputs, and run `detect` on it with the last three arguments. `names` may be empty."""
    outputs, notes = read_head_file(path, layout)
    scores_name = "logits" if "logits" in outputs else "probabilities"
    columns = per_anchor(outputs[scores_name], scores_name, layout.count, layout.head.fixed_columns).shape[1]
    if layout.head.has_unused_column and columns == len(names):
        # A name for every column: this model was trained on labels that start at 0.
        layout = replace(layout, head=layout.head.replace(scores="sigmoid"))
    if across_classes is None:
        across_classes = layout.head.across_classes

    def detect_on(chosen: torch.device) -> Detections:
        given: dict[str, Any] = {name: values.to(chosen) for name, values in outputs.items()}
        found = detect(layout, **given, min_score=min_score, iou=iou, across_classes=across_classes)
        return Detections._make(each.cpu() if isinstance(each, torch.Tensor) else each for each in found)

    found = run_on(device, detect_on)
    if names and columns != layout.head.columns(len(names)):
        listed = f"{counted(len(names), 'class')} ({layout.head.describe(len(names))})"
        raise UsageError(f"`names=` lists {listed}, but {path} has {columns} scores")

    everything = _by_descending_score(found, names)
    kept = [each for each in everything if each.is_kept]
    suppressed = [each for each in everything if not each.is_kept]
    if any(each.class_number < 0 for each in kept):
        notes.append(
            "column 0 has detections (class -1 in JSON), though this head's classes start at column 1. "
            f"If your labels start at 0, give `names=` for all {columns} columns"
        )
    return Decoded(
        kept=kept,
        suppressed=suppressed,
        highest_score=found.highest_score,
        notes=notes,
        iou=iou,
        per_class=not across_classes,
    )


def _by_descending_score(found: Detections, names: Sequence[str]) -> list[Detection]:
    """Equal scores keep their order."""
    anchors = found.anchor.tolist()
    classes = found.classes.tolist()
    scores = found.scores.tolist()
    boxes = found.boxes.tolist()
    suppressors = found.anchor[found.suppressed_by].tolist()
    ious = corner_iou(found.boxes.T, found.boxes[found.suppressed_by].T).tolist()
    return [
        Detection(
            anchor=anchors[row],
            class_number=classes[row],
            name=_name_of(classes[row], names),
            score=scores[row],
            box=tuple(boxes[row]),
            by=suppressors[row],
            iou=ious[row],
        )
        for row in found.scores.argsort(descending=True, stable=True).tolist()
    ]


def _name_of(number: int, names: Sequence[str]) -> str:
    if number < 0:
        return "column 0"
    return names[number] if names else f"class {number}"


def detection_drawing(image: Image.Image, layout: Layout, decoded: Decoded, look: Look, explain: bool) -> Drawing:
    """`explain` adds the suppressed boxes, thin, in the colour of the box that suppressed each."""
    fonts = Fonts(look.font)
    if explain:
        shown = decoded.kept + decoded.suppressed
        colours = {each.anchor: colour_of(rank) for rank, each in enumerate(decoded.kept)}
    else:
        shown = decoded.kept
        colours = {each.anchor: colour_of(each.class_number) for each in decoded.kept}

    corners = IN_PICTURE.tuples(layout, [each.box for each in shown])
    boxes = []
    class_entries = {}
    for each, xyxy in zip(shown, corners, strict=True):
        colour = colours[each.by]
        if each.is_kept:
            name = fonts.readable(each.name, stand_in=f"class {each.class_number}")
            score = f"{each.score:.2f}"
            boxes.append(Box(xyxy, colour, label=f"{name}: {score}", short_label=score))
            class_entries[name] = KeyEntry(name, colour)
        else:
            boxes.append(Box(xyxy, colour, dashed=True, faint=True))

    key = _SUPPRESSION_KEY if explain else list(class_entries.values())

    def frames() -> list[Frame]:
        if look.crop or look.zoom:
            raise UsageError("the steps of NMS choose their own view; leave out `crop=` and `zoom=`")
        ranked = sorted(decoded.kept + decoded.suppressed, key=lambda each: (-each.score, each.anchor))
        if not ranked:
            raise UsageError("there are no detections to animate; lower `min_score=`")
        in_picture = IN_PICTURE.tuples(layout, [each.box for each in ranked])
        verdicts = [each.verdict()._replace(box=box) for each, box in zip(ranked, in_picture, strict=True)]
        return nms_frames(image, verdicts, decoded.iou, decoded.per_class, fonts, look.style)

    panel = Panel(image, boxes, key=key, zoom=look.zoom)
    return Drawing([panel], fonts, crop=look.crop, style=look.style, frames=frames)
