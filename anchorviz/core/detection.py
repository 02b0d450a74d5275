"""From a detector's raw outputs to detections."""

from typing import NamedTuple

from torch import Tensor

from anchorviz.core.boxes import as_boxes
from anchorviz.core.coding import decode, decode_at
from anchorviz.core.device import moved
from anchorviz.core.head_outputs import ClassScores, four_offsets
from anchorviz.core.indexing import where_true
from anchorviz.core.nms import suppress
from anchorviz.detector import checks
from anchorviz.detector.arrays import ArrayLike
from anchorviz.detector.coder import Coder
from anchorviz.detector.head import Head
from anchorviz.detector.layout import Layout
from anchorviz.detector.resize import Frame
from anchorviz.detector.spec import check_anchors


class Detections(NamedTuple):
    """Every anchor that reached the score threshold, decoded; `keep` picks those that NMS kept."""

    # Tensor[D, 4], then three Tensor[D].
    boxes: Tensor
    scores: Tensor
    # Object classes count from 0, whatever the head's own columns. A column that the head calls unused is class −1.
    classes: Tensor
    anchor: Tensor
    # Places among the D, by descending score.
    keep: Tensor
    # Per box, the kept box that suppressed it; a kept box names itself.
    suppressed_by: Tensor
    # Of all anchors, also those under the threshold.
    highest_score: float


def detect(
    anchors: "Layout | ArrayLike",
    offsets: ArrayLike,
    logits: "ArrayLike | None" = None,
    *,
    probabilities: "ArrayLike | None" = None,
    centreness: "ArrayLike | None" = None,
    min_score: float = 0.5,
    iou: float = 0.5,
    across_classes: bool | None = None,
) -> Detections:
    """Decode one picture's head outputs, drop the weak boxes, and run NMS. Each anchor stands for its best class.

    Args:
        anchors: A layout, which brings its coder, its score columns and its way of cutting boxes to the picture.
            Or [N, 4] xyxy, with SSD's coding, the background first, and no cutting.
        offsets: [N, 4], x first, or a batch of one. YOLOv8's may be its [N, 64] logits of distances, and MediaPipe's
            may have keypoints in further columns. Any of these arrays may have N last.
        logits: [N, scores], before the softmax or the sigmoid.
        probabilities: [N, scores], in place of `logits`.
        centreness: [N, 1], where the head has it: a logit beside `logits`, and a probability beside `probabilities`.
        min_score: Boxes that score less are dropped. So are boxes with a negative side.
        iou: NMS suppresses above it. Of equal scores, the lower anchor wins.
        across_classes: Whether boxes of different classes suppress each other. By default as the head says.

    Returns:
        The `Detections`, with boxes xyxy in the network input's pixels, on the device of `offsets`.
    """
    check_anchors(anchors)
    checks.share("`min_score=`", min_score)
    if isinstance(anchors, Layout):
        layout, count, head, coder = anchors, anchors.count, anchors.head, anchors.coder
    else:
        anchors = as_boxes(anchors, "anchor")
        layout, count, head, coder = None, len(anchors), Head(clip="none"), Coder()
    offsets = four_offsets(offsets, count, coder)
    by_class = ClassScores(head, offsets, logits, probabilities, centreness)

    best_scores = by_class.best
    index = where_true(best_scores >= min_score)
    if isinstance(anchors, Layout):
        boxes = decode_at(anchors, index, offsets[index])
    else:
        boxes = decode(moved(anchors, offsets.device)[index], offsets[index], coder)
    is_sound = (boxes[:, 2:] >= boxes[:, :2]).all(1)
    index, boxes = index[is_sound], boxes[is_sound]
    scores, classes = best_scores[index], by_class.of(index).argmax(1)
    if head.has_unused_column:
        classes -= 1

    clipped = _clipped(boxes, layout.frame) if layout and head.clipping != "none" else boxes
    if across_classes is None:
        across_classes = head.across_classes
    compared = clipped if head.clipping == "before-nms" else boxes
    suppression = suppress(compared, scores, iou, None if across_classes else classes)
    return Detections(
        boxes=clipped,
        scores=scores,
        classes=classes,
        anchor=index,
        keep=suppression.keep,
        suppressed_by=suppression.by,
        highest_score=float(best_scores.max()),
    )


def _clipped(boxes: Tensor, frame: Frame) -> Tensor:
    """To the resized picture, without its padding."""
    left, top = frame.pad_left, frame.pad_top
    right, bottom = left + frame.resized_width, top + frame.resized_height
    return boxes.clamp(boxes.new_tensor([left, top, left, top]), boxes.new_tensor([right, bottom, right, bottom]))
