"""Prints a Markdown table. Name jobs to run only those."""

import compileall
import importlib
import sys
import tempfile
from pathlib import Path

JOBS = {
    "tensors": ["grid", "presets", "match", "nms", "fresh"],
    "functions": ["arithmetic", "detections", "on_axes", "every_figure", "growth", "specs"],
    "point_rules": ["match_points", "audit_points"],
    "box_rules": ["box_match", "box_audit"],
    "figures": ["cold", "large", "formats", "folder", "match_folder", "batch"],
    "datasets": ["audit", "coco", "readers", "millions"],
    "fitting": ["yolo", "unusual", "budget"],
    "commands": ["typed", "whole_audit", "configs", "busy"],
    "training": ["training"],
}
# They take an hour, and download a pretrained network.
ONLY_BY_NAME = {"training"}

wanted = sys.argv[1:]
known = [job for jobs in JOBS.values() for job in jobs]
if unknown := set(wanted) - set(known):
    sys.exit(f"unknown job {', '.join(unknown)}; choose from {', '.join(known)}")
# The peers were compiled when pip installed them, and an editable install is not.
compileall.compile_dir(Path(__file__).parents[1] / "anchorviz", quiet=1)
print("| Job | Against | anchorviz | The other | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
for module, jobs in JOBS.items():
    for job in jobs:
        if job in wanted or not (wanted or job in ONLY_BY_NAME):
            with tempfile.TemporaryDirectory() as folder:
                for row in getattr(importlib.import_module(f"benchmarks.{module}"), job)(Path(folder)):
                    print(row, flush=True)
