"""A whole model file, and the line that trains it."""

from anchorviz.detector.level_spec import LevelSpec
from anchorviz.detector.literals import literal
from anchorviz.detector.presets import preset
from anchorviz.detector.spec import AnchorSpec
from anchorviz.files.reading import is_checkpoint
from anchorviz.frameworks import common
from anchorviz.frameworks.interface import Request
from anchorviz.frameworks.yolo import architecture, exports, training
from anchorviz.frameworks.yolo.model_file import ModelFile, Row
from anchorviz.frameworks.yolo.strides import walk
from anchorviz.frameworks.yolov5.versions import Version, version_of

# Its loss has a weight for each.
_MOST_LEVELS = 5
_SCRIPTS = {"IAuxDetect": "train_aux.py", "Segment": "segment/train.py"}


def adapted(spec: AnchorSpec) -> AnchorSpec:
    common.require(not spec.points, 'it has anchor boxes, and this spec has points; those go `to="ultralytics"`')
    spec = exports.adapted(spec, preset("yolov5"))
    common.require(len(spec.level_specs) <= _MOST_LEVELS, f"it trains at most {_MOST_LEVELS} levels")
    return spec.with_levels(tuple(_with_listed_shapes(spec, level) for level in spec.level_specs))


def _with_listed_shapes(spec: AnchorSpec, level: LevelSpec) -> LevelSpec:
    if level.shapes:
        return level
    sides = tuple((shape.width, shape.height) for shape in spec.cell_shapes(level))
    return LevelSpec(stride=level.stride, shapes=sides, offset=level.offset)


def text(spec: AnchorSpec, request: Request) -> list[str]:
    file = exports.read_base(request.base) if request.base else _small_stock_model()
    version = version_of(row.module for row in file.rows)
    rows = [level.shapes or () for level in spec.level_specs]
    keeps_order = len(rows) == 1 or version.growth(rows) >= 0
    common.require(keeps_order, "it would reverse the levels, as the finest has the largest anchors")
    notices = exports.size_notice(spec)
    strides = common.strides(spec)
    if walk(file).of_levels != strides:
        if file.last_row.module == "IAuxDetect":
            file.head[-1] = file.last_row._replace(module="IDetect")
            notices.append("# The auxiliary head is left out.")
        file = architecture.with_new_neck(file, strides, version.block, narrows=True)
        notices.append(exports.NEW_NECK)
    if spec.head.classes:
        file.settings["nc"] = spec.head.classes
    file.settings["anchors"] = [_sides(each.values()) for each in spec.shape_lists]
    return [*_instructions(spec, request, version, file.last_row.module), *notices, "", *file.lines(strides)]


def _sides(values: list[float]) -> list[float]:
    return [int(side) if side == int(side) else side for side in common.tidy(values)]


def _small_stock_model() -> ModelFile:
    """The layers are numbered as in YOLOv5s, so that its weights fit."""
    backbone = architecture.stock_backbone([6, 2, 2], "C3", repeats={4: 3, 8: 6, 16: 9, 32: 3})
    settings = {"nc": 80, "depth_multiple": 0.33, "width_multiple": 0.5}
    without_neck = ModelFile(backbone, [Row(-1, 1, "Detect", ["nc", "anchors"])], settings)
    return architecture.with_new_neck(without_neck, [8, 16, 32], "C3", narrows=True)


def _instructions(spec: AnchorSpec, request: Request, version: Version, head_name: str) -> list[str]:
    size = exports.training_size(spec)
    weights = version.stock_weights
    if request.base and is_checkpoint(request.base):
        weights = exports.shell_word(request.base)
    hyperparameters = {"anchor_t": spec.matcher.max_ratio}
    if gain := training.scale_gain(spec.jitter, version.extra_growth):
        hyperparameters["scale"] = gain
    lines = [
        training.note({"imgsz": size, **hyperparameters}),
        f"# Train in {version.name}'s folder, with your own data.yaml:",
        f"#   python {_SCRIPTS.get(head_name, 'train.py')} --data data.yaml --cfg {exports.output_word(request)} "
        f"--weights {weights} {version.size_flag} {size} --noautoanchor",
        "# Without --cfg, the weights bring their own anchors. Without --noautoanchor, training may replace these.",
        "# So does an `anchors:` line in the hyp file.",
    ]
    defaults = {"anchor_t": 4, "scale": version.scale_gain}
    changed = [f"`{key}: {literal(value)}`" for key, value in hyperparameters.items() if value != defaults[key]]
    if changed:
        lines.append(f"# Set {' and '.join(changed)} in a copy of the hyp file, and name that with --hyp.")
    return lines
