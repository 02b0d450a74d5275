"""Paths, marks and a plain reference matcher."""

import importlib
import os
from pathlib import Path

import numpy as np
import pytest
import torch

import anchorviz as av

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_images"
CAT = SAMPLES / "cat.jpg"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared datasets are absent")
BACKGROUND, IGNORED = -1, -2


def peer(name):
    """A reference package: required in CI, and skipped elsewhere when it is absent."""
    return importlib.import_module(name) if os.environ.get("CI") else pytest.importorskip(name)


def labels_of(matches):
    labels = matches.labels() - 1
    labels[matches.ignored] = IGNORED
    return labels


def brute_force(anchors, truth, matcher):
    """Every anchor against every object, written as the frameworks describe it."""
    labels = torch.full((len(anchors),), BACKGROUND)
    if not len(truth):
        return labels
    iou = av.box_iou(anchors, truth)
    top, owner = iou.max(1)
    labels[top >= matcher.background_below] = IGNORED
    labels[top >= matcher.positive] = owner[top >= matcher.positive]
    least = max(matcher.force_min_iou, 1e-30)
    if matcher.force == "greedy":
        while iou.max() >= least:
            anchor, obj = divmod(int(iou.argmax()), len(truth))
            labels[anchor] = obj
            iou[anchor], iou[:, obj] = -1, -1
    elif matcher.force != "none":
        for obj, column in enumerate(iou.T):
            if column.max() >= least:
                tied = (column == column.max()).nonzero().view(-1)
                tied = tied[:1] if matcher.force == "best" else tied
                labels[tied] = owner[tied] if matcher.force == "ties-own" else obj
    return labels


def random_boxes(rng, count, height, width, smallest=2.0):
    """xyxy boxes with log-uniform sides, some poking out of the picture."""
    sides = np.exp(rng.uniform(np.log(smallest), np.log([width, height]), (count, 2)))
    centres = rng.uniform(0, [width, height], (count, 2))
    return torch.tensor(np.hstack([centres - sides / 2, centres + sides / 2])).float()
