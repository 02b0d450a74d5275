"""What a user would write to find RetinaNet's recall without anchorviz: python audit_script.py COCO.json"""

import math
import sys
from functools import cache

import torch
from torchvision.models.detection._utils import Matcher
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.retinanet import _default_anchorgen
from torchvision.ops import box_convert, box_iou


def anchors_for(height, width):
    """A picture's anchors, and how much the model enlarges it."""
    scale = min(800 / min(height, width), 1333 / max(height, width))
    return anchors_of_input(*(32 * math.ceil(int(side * scale) / 32) for side in (height, width))), scale


@cache
def anchors_of_input(height, width):
    maps = [torch.empty(1, 0, math.ceil(height / d), math.ceil(width / d)) for d in (8, 16, 32, 64, 128)]
    return _default_anchorgen()(ImageList(torch.empty(1, 0, height, width), [(height, width)]), maps)[0]


def audit(path):
    from pycocotools.coco import COCO

    coco = COCO(path)
    matcher = Matcher(0.5, 0.4, allow_low_quality_matches=True)
    covered = objects = positives = 0
    for number, records in coco.imgToAnns.items():
        anchors, scale = anchors_for(coco.imgs[number]["height"], coco.imgs[number]["width"])
        boxes = box_convert(torch.tensor([record["bbox"] for record in records]), "xywh", "xyxy") * scale
        iou = box_iou(boxes, anchors)
        covered += int((iou.amax(1) >= 0.5).sum())
        positives += int((matcher(iou) >= 0).sum())
        objects += len(boxes)
    print(covered / objects, positives / objects)


if __name__ == "__main__":
    audit(sys.argv[1])
