from dataclasses import replace

import numpy as np
import pytest
import torch

import anchorviz as av
from anchorviz.core.heat import best_iou_map
from anchorviz.core.lattice import Lattice
from anchorviz.core.pairs import Pairs
from tests.core.test_matching import FORCES, assert_equals_brute_force, random_scene
from tests.support import random_boxes


def with_offsets(layout, offsets):
    levels = [
        level._replace(offset_x=offset, offset_y=1 - offset)
        for level, offset in zip(layout.levels, offsets, strict=False)
    ]
    return replace(layout, levels=tuple(levels))


def two_levels(height=40, width=60):
    levels = [av.LevelSpec(sizes=[20], ratios=[1], stride=10), av.LevelSpec(sizes=[30], ratios=[1], stride=20)]
    return av.AnchorSpec(unit="pixels", levels=levels).layout(height, width)


def test_distance_is_to_each_levels_own_centres():
    lattice = Lattice([with_offsets(two_levels(), [0.5, 0])], torch.tensor([[8.0, 6, 28, 26]]))
    # From (18, 16) to (15, 15) on the first level, and to (20, 20) on the second.
    torch.testing.assert_close(lattice.distance[:, 0].T, torch.tensor([[3.0, 1], [2, 4]]))


@pytest.mark.parametrize("force", FORCES)
def test_levels_of_different_offsets_equal_brute_force(force):
    layouts_and_objects = [random_scene(seed) for seed in range(12)]
    assert sum(len(layout.levels) > 1 for layout, _ in layouts_and_objects) > 5
    for layout, truth in layouts_and_objects:
        assert_equals_brute_force(with_offsets(layout, [0.3, 1, 0]), truth, av.Matcher(negative=0.3, force=force))


def test_cells_indices_and_corners_agree_in_every_picture():
    layouts = [with_offsets(two_levels(), [0.5, 0]), with_offsets(two_levels(60, 80), [0, 0.25])]
    lattice = Lattice(layouts, torch.ones(2, 4), picture=torch.tensor([0, 1]), layout_of=torch.tensor([1, 0]))
    for number, layout in enumerate(reversed(layouts)):
        sites = [layout.site(index) for index in range(layout.count)]
        objects = torch.full((layout.count,), number)
        shapes = torch.tensor([site.level for site in sites])
        anchor = lattice.anchor_index(objects, shapes, torch.tensor([[site.col, site.row] for site in sites]).T)
        assert torch.equal(anchor, torch.arange(layout.count) + number * layouts[1].count)
        corners = lattice.anchor_corners(Pairs(anchor=anchor, object=objects, iou=None, shape=shapes))
        assert torch.equal(corners.T, av.anchors(layout, device="cpu"))


def test_an_object_without_area_costs_nothing():
    lattice = Lattice([two_levels()], torch.tensor([[9.0, 9, 9, 30]]))
    list(lattice.tie_groups(torch.zeros(1)))
    assert lattice.pairs_examined == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_heat_map_is_each_cells_best_iou(seed):
    layout, truth = random_scene(seed)
    truth = truth[:3]
    expected = [torch.zeros(level.rows, level.cols) for level in layout.levels]
    for index, iou in enumerate(av.box_iou(av.anchors(layout, device="cpu"), truth).amax(1).tolist()):
        site = layout.site(index)
        heat = expected[site.level]
        heat[site.row, site.col] = max(iou, heat[site.row, site.col])
    for level, heat in zip(layout.levels, expected, strict=True):
        assert torch.equal(best_iou_map(layout, level, truth), heat)


def test_the_heat_map_of_a_very_fine_grid_is_sampled():
    layout = av.AnchorSpec([0.5], [1]).layout(10, 1500)
    assert best_iou_map(layout, layout.levels[0], torch.tensor([[0.0, 0, 9, 9]])).shape == (5, 750)


def test_blocks_of_ties_list_an_iou_of_exactly_the_threshold(monkeypatch):
    monkeypatch.setattr("anchorviz.core.pieces._FEW_CELLS", 0)
    monkeypatch.setattr("anchorviz.core.pieces._FEW_CELLS_AN_OBJECT", 0)
    layout = av.AnchorSpec([8], [1], "pixels", stride=8).layout(8, 8)
    (groups,) = Lattice([layout], torch.tensor([[0.0, 0, 8, 4]])).tie_groups(torch.tensor([0.1]))
    assert groups.at_least(0.5).iou.tolist() == [0.5]


def test_a_box_reversed_by_less_than_a_pixel_is_refused():
    with pytest.raises(av.UsageError, match="reversed"):
        av.match(two_levels(), [[5.5, 0, 5, 9]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in av.preset_names() if not name.startswith("mediapipe")])
def test_numpy_and_torch_find_the_same(name, monkeypatch):
    layout = av.preset(name).layout(300, 410)
    extremes = torch.tensor([[5.0, 5, 5, 5], [-9e6, -9e6, 9e6, 9e6], [9e6, 9e6, 9.1e6, 9.1e6], [0, 0, 1e-20, 1e-20]])
    truth = torch.cat([random_boxes(np.random.default_rng(0), 8, layout.height, layout.width), extremes])

    def found(few_shapes):
        monkeypatch.setattr("anchorviz.core.lattice._FEW_SHAPES", few_shapes)
        matches = av.match(layout, truth)
        return matches.pairs, matches.ignored, matches.iou, matches.best_iou, matches.offsets

    torch.testing.assert_close(found(10**9), found(0), rtol=0, atol=0, equal_nan=True)
