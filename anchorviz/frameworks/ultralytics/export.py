"""A whole model file, and the line that trains it."""

import re
from pathlib import Path

from anchorviz.detector.literals import literal
from anchorviz.detector.presets import preset
from anchorviz.detector.spec import AnchorSpec
from anchorviz.files.reading import is_checkpoint
from anchorviz.frameworks import common
from anchorviz.frameworks.interface import Request
from anchorviz.frameworks.ultralytics.read import SCALE_GAIN, STOCK_BINS
from anchorviz.frameworks.yolo import architecture, exports, training
from anchorviz.frameworks.yolo.model_file import ModelFile, Row
from anchorviz.frameworks.yolo.strides import walk

_SIZE_IN_NAME = re.compile(r"yolo(?:e-)?v?\d+([nslmx])")


def adapted(spec: AnchorSpec) -> AnchorSpec:
    common.require(spec.points, 'it has points, and this spec has anchor boxes; those go `to="yolov5"`')
    stock = preset("yolov8")
    spec = exports.adapted(spec, stock)
    strides = common.strides(spec)
    are_plain = all(level.shapes == ((level.stride, level.stride),) for level in spec.level_specs)
    common.require(are_plain, "it has one point a cell, which measures in strides")
    matcher = spec.matcher.replace(topk=spec.matcher.top)
    if len(strides) > 1 and matcher.min_side == strides[1]:
        matcher = matcher.replace(min_side=None)
    common.require(matcher == stock.matcher, "its rule's settings are fixed in its code, and this spec changes them")
    return spec


def text(spec: AnchorSpec, request: Request) -> list[str]:
    file = _users_model(request.base) if request.base else _nano_stock_model()
    notices = exports.size_notice(spec)
    strides = common.strides(spec)
    if walk(file).of_levels != strides:
        common.require(
            not any(row.module == "C2fAttn" for row in file.head), "its neck takes text, and cannot get other levels"
        )
        has_yolo11_blocks = any(row.module == "C3k2" for row in file.head)
        file = architecture.with_new_neck(file, strides, "C3k2" if has_yolo11_blocks else "C2f", narrows=False)
        notices.append(exports.NEW_NECK)
    if spec.head.classes:
        file.settings["nc"] = spec.head.classes
    bins = spec.coder.bins or 1
    if bins != file.settings.get("reg_max", STOCK_BINS):
        common.require(file.last_row.module != "v10Detect", f"YOLOv10's head always has {STOCK_BINS} bins")
        file.settings["reg_max"] = bins
        notices.append("# Releases before 8.4 ignore reg_max.")
    return [*_instructions(spec, request), *notices, "", *file.lines(strides)]


def _users_model(path: Path) -> ModelFile:
    """Ultralytics picks one of `scales` by the file's name, and else the first. So the user's is put first."""
    file = exports.read_base(path)
    file.settings.pop("yaml_file", None)
    in_name = _SIZE_IN_NAME.search(path.stem)
    size = file.settings.pop("scale", None) or (in_name and in_name[1])
    scales = file.settings.get("scales")
    if isinstance(scales, dict) and isinstance(size, str) and size in scales:
        file.settings["scales"] = {size: scales[size]} | scales
    return file


def _nano_stock_model() -> ModelFile:
    """The layers are numbered as in YOLOv8n, so that its weights fit."""
    backbone = architecture.stock_backbone([3, 2], "C2f", repeats={4: 3, 8: 6, 16: 6, 32: 3})
    settings = {"nc": 80, "depth_multiple": 0.33, "width_multiple": 0.25}
    without_neck = ModelFile(backbone, [Row(-1, 1, "Detect", ["nc"])], settings)
    return architecture.with_new_neck(without_neck, [8, 16, 32], "C2f", narrows=False)


def _instructions(spec: AnchorSpec, request: Request) -> list[str]:
    size = exports.training_size(spec)
    settings: dict[str, float] = {"imgsz": size}
    command = f"yolo train data=data.yaml model={exports.output_word(request)} imgsz={size}"
    if gain := training.scale_gain(spec.jitter):
        settings["scale"] = gain
        if gain != SCALE_GAIN:
            command += f" scale={literal(gain)}"
    if request.base is None:
        command += " pretrained=yolov8n.pt"
    elif is_checkpoint(request.base):
        command += f" pretrained={exports.shell_word(request.base)}"
    return [training.note(settings), "# Train with your own data.yaml:", f"#   {command}"]
