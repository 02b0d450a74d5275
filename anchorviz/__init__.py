"""Show, explain and tune the anchor boxes of object detectors. docs/python.md is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names load on first use, so that counting anchors does not wait for torch.
_HOMES = {
    "errors": "AnchorvizError UsageError",
    "spec.anchor_spec": "AnchorSpec LevelSpec",
    "spec.layout": "Layout Level",
    "spec.resize": "Resize",
    "spec.rules": "Coder Head Matcher",
    "spec.presets": "preset preset_names",
    "spec.solve": "Solution solve",
    "spec.exports": "export",
    "files.spec_files": "load_spec save_spec",
    "files.dataset": "Dataset",
    "files.labels": "read_dataset",
    "core.boxes": "box_iou",
    "core.coding": "decode encode",
    "core.detection": "Detections detect",
    "core.heads": "DetectionHead",
    "core.matching": "Matches Targets match",
    "core.suppression": "nms",
    "render.axes": "show_bboxes",
    "tasks.tensors": "anchors multibox_prior",
    "tasks.drawing": "Drawing",
    "tasks.draw": "draw",
    "tasks.compare": "compare",
    "tasks.match_figure": "draw_matches",
    "tasks.audit": "Audit audit",
    "tasks.advice": "Advice advise",
    "tasks.audit_files": "save_audit",
    "tasks.fit_chart": "save_fit_chart",
    "tasks.fit": "Fit fit",
    "tasks.fit_shapes": "ShapeFit fit_shapes",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if TYPE_CHECKING:
    from anchorviz.core.boxes import box_iou as box_iou
    from anchorviz.core.coding import decode as decode
    from anchorviz.core.coding import encode as encode
    from anchorviz.core.detection import Detections as Detections
    from anchorviz.core.detection import detect as detect
    from anchorviz.core.heads import DetectionHead as DetectionHead
    from anchorviz.core.matching import Matches as Matches
    from anchorviz.core.matching import Targets as Targets
    from anchorviz.core.matching import match as match
    from anchorviz.core.suppression import nms as nms
    from anchorviz.errors import AnchorvizError as AnchorvizError
    from anchorviz.errors import UsageError as UsageError
    from anchorviz.files.dataset import Dataset as Dataset
    from anchorviz.files.labels import read_dataset as read_dataset
    from anchorviz.files.spec_files import load_spec as load_spec
    from anchorviz.files.spec_files import save_spec as save_spec
    from anchorviz.render.axes import show_bboxes as show_bboxes
    from anchorviz.spec.anchor_spec import AnchorSpec as AnchorSpec
    from anchorviz.spec.anchor_spec import LevelSpec as LevelSpec
    from anchorviz.spec.exports import export as export
    from anchorviz.spec.layout import Layout as Layout
    from anchorviz.spec.layout import Level as Level
    from anchorviz.spec.presets import preset as preset
    from anchorviz.spec.presets import preset_names as preset_names
    from anchorviz.spec.resize import Resize as Resize
    from anchorviz.spec.rules import Coder as Coder
    from anchorviz.spec.rules import Head as Head
    from anchorviz.spec.rules import Matcher as Matcher
    from anchorviz.spec.solve import Solution as Solution
    from anchorviz.spec.solve import solve as solve
    from anchorviz.tasks.advice import Advice as Advice
    from anchorviz.tasks.advice import advise as advise
    from anchorviz.tasks.audit import Audit as Audit
    from anchorviz.tasks.audit import audit as audit
    from anchorviz.tasks.audit_files import save_audit as save_audit
    from anchorviz.tasks.compare import compare as compare
    from anchorviz.tasks.draw import draw as draw
    from anchorviz.tasks.drawing import Drawing as Drawing
    from anchorviz.tasks.fit import Fit as Fit
    from anchorviz.tasks.fit import fit as fit
    from anchorviz.tasks.fit_chart import save_fit_chart as save_fit_chart
    from anchorviz.tasks.fit_shapes import ShapeFit as ShapeFit
    from anchorviz.tasks.fit_shapes import fit_shapes as fit_shapes
    from anchorviz.tasks.match_figure import draw_matches as draw_matches
    from anchorviz.tasks.tensors import anchors as anchors
    from anchorviz.tasks.tensors import multibox_prior as multibox_prior
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'anchorviz' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"anchorviz.{_HOME_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
