"""A whole config, which inherits from the user's or a stock one and states what differs."""

from pathlib import Path
from typing import NamedTuple

from anchorviz import limits
from anchorviz.detector.spec import AnchorSpec
from anchorviz.errors import UsageError
from anchorviz.files.checkpoints import load_checkpoint
from anchorviz.files.reading import is_checkpoint, read_text, suffix_of
from anchorviz.frameworks import common
from anchorviz.frameworks.interface import Request
from anchorviz.frameworks.mmdet import loading, network, resizing, stock, training
from anchorviz.frameworks.mmdet.adapting import trains_as_yolo
from anchorviz.frameworks.mmdet.configs import config_in, how_to_dump
from anchorviz.frameworks.mmdet.detector import parts_of, reading_of
from anchorviz.frameworks.mmdet.generator_settings import generator_for
from anchorviz.frameworks.mmdet.values import DELETE, Config, Section, Unknown, UnknownValue, copied, merged
from anchorviz.frameworks.mmdet.writing import assignments, changes_from


class _Base(NamedTuple):
    config: Config
    # For `_base_`. None where that cannot name it, so that the export restates all of it.
    reference: str | None


def text(spec: AnchorSpec, request: Request) -> list[str]:
    is_its_own = spec.source is not None and Path(spec.source.path) == request.base
    if request.base and not is_its_own:
        # The classes are those of the user's data, not of wherever the anchors came from.
        spec = spec.replace(head=spec.head.replace(classes=None))
    try:
        return _text(spec, _base(spec, request))
    except UnknownValue as reason:
        raise UsageError(f"{reason}; {how_to_dump(request.base)}" if request.base else str(reason)) from None


def _text(spec: AnchorSpec, base: _Base) -> list[str]:
    before = reading_of(base.config).spec
    config = copied(base.config)
    lines = _rebuilt_notice(before, spec) + _change(Section(config), before, spec)
    if not common.is_ssd(spec) and not common.lists_its_shapes(spec):
        lines.append("# Here ratios are height/width.")
    if base.reference in stock.STAND_INS:
        lines.append('# To find mmdet:: files, mmengine 0.10 needs pkg_resources: pip install "setuptools<81"')
    if base.reference is None:
        whole = merged({}, config)
        return lines + assignments({name: value for name, value in whole.items() if not _is_code(value)})
    return lines + assignments({"_base_": base.reference} | changes_from(base.config, config))


def _is_code(value: object) -> bool:
    """Such as an import or a function, which is no setting."""
    return isinstance(value, Unknown) and (bool(value.imported) or value.is_function)


def _base(spec: AnchorSpec, request: Request) -> _Base:
    path = request.base
    if path is None:
        reference = _stock_for(spec)
        return _Base(loading.load_inherited(reference), reference)
    if is_checkpoint(path):
        return _Base(config_in(load_checkpoint(path)) or {}, None)
    source = read_text(path, limit=limits.CONFIG_BYTES)
    config = loading.load(path, source)
    if suffix_of(path) != ".py" or not loading.can_be_a_base(source):
        return _Base(config, None)
    return _Base(config, Path(request.path_to(path)).as_posix())


def _stock_for(spec: AnchorSpec) -> str:
    if trains_as_yolo(spec):
        return stock.YOLO
    if common.is_ssd(spec):
        return stock.SSD
    if common.is_two_stage(spec):
        return stock.FASTER_RCNN
    return stock.ATSS if spec.matcher.rule == "atss" else stock.RETINANET


def _rebuilt_notice(before: AnchorSpec, spec: AnchorSpec) -> list[str]:
    if common.strides(before) != common.strides(spec):
        return ["# The levels differ from the base's, so not all of its checkpoints' neck and head will fit."]
    return common.head_notice(spec, before)


def _change(config: Section, before: AnchorSpec, spec: AnchorSpec) -> list[str]:
    """Turn a config that was read as `before` into the spec's. Gives comments on what it could not carry."""
    parts = parts_of(config)
    head = parts.head
    common.require(not before.points, f"the config's {head.kind} has points, not anchor boxes")
    common.require("[" not in head.path, f"the config's {head.kind} is one of several stages, which must agree")
    is_ssd_head = head.kind.endswith("SSDHead")
    common.require(
        is_ssd_head == common.is_ssd(spec) or (is_ssd_head and common.lists_its_shapes(spec)),
        f"SSD lists and SSD's head go together, and the config has a {head.kind}",
    )
    common.require(
        head.kind != "YOLOV3Head" or common.lists_its_shapes(spec), "the config's YOLOV3Head takes only free shapes"
    )
    training.require_shapes_per_cell(head, max(common.per_cell(spec)))
    head.values["anchor_generator"] = {DELETE: True} | generator_for(spec)
    if not parts.proposes and spec.head.classes not in (None, before.head.classes) and not common.is_two_stage(spec):
        head.values["num_classes"] = spec.head.classes
    network.give_levels(parts.model, head, before, spec)
    training.give_coder(head, before.coder, spec.coder)
    if spec.matcher != before.matcher:
        training.give_matcher(parts.training(config), before.matcher, spec.matcher)
    resizing.give_resize(config, parts.model, before.resize, spec.resize)
    # A spec that says nothing of training leaves the config's own.
    if spec.jitter in ((1, 1), before.jitter) or resizing.give_jitter(config, spec.resize, spec.jitter):
        return []
    lowest, highest = spec.jitter
    return [f"# Training keeps the base's augmentation; the spec's scales objects by {lowest:g} to {highest:g}."]
