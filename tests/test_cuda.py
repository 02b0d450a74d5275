"""The GPU gives what the CPU gives."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import anchorviz as av
from tests.support import CAT, GENERATED, random_boxes

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("name", av.preset_names())
def test_anchors_and_matches(name):
    layout = av.preset(name).layout(333, 500)
    assert av.anchors(layout).is_cuda
    assert torch.equal(av.anchors(layout).cpu(), av.anchors(layout, device="cpu"))
    truth = random_boxes(np.random.default_rng(0), 30, layout.height, layout.width)
    on_cpu, on_gpu = av.match(layout, truth), av.match(layout, truth.cuda())
    assert torch.equal(on_gpu.pairs.cpu(), on_cpu.pairs)
    assert torch.equal(on_gpu.best.pairs.anchor.sort().values.cpu(), on_cpu.best.pairs.anchor.sort().values)
    assert_close(on_gpu.offsets.cpu(), on_cpu.offsets, atol=1e-4, rtol=1e-5)


def test_nms():
    boxes, scores = random_boxes(np.random.default_rng(0), 2000, 400, 400, smallest=20), torch.linspace(0, 1, 2000)
    assert torch.equal(av.nms(boxes.cuda(), scores.cuda()).cpu(), av.nms(boxes, scores))


@pytest.mark.parametrize("name", ["torchvision-retinanet", "tiny-vgg16", "yolov5"])
def test_audit_and_fit(name):
    dataset, spec = av.read_dataset(GENERATED), av.preset(name)
    on_cpu, on_gpu = (av.audit(dataset, spec, device=device) for device in ("cpu", "cuda"))
    assert np.array_equal(on_cpu.positives, on_gpu.positives)
    assert on_cpu.reasons == on_gpu.reasons
    on_cpu, on_gpu = (av.fit(dataset, spec, device=device).after.recall for device in ("cpu", "cuda"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.03)


def test_commands(cli):
    assert cli("match --box 10,10,200,300 --heat --device cuda", CAT).code == 0
    assert cli("boxes --h 50 --w 60 -o all.npy --device cuda").code == 0
    assert np.array_equal(np.load("all.npy"), av.anchors(av.AnchorSpec().layout(50, 60), device="cpu"))
