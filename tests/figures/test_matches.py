import numpy as np
import pytest

import anchorviz as av
from tests.support import CAT


def test_the_match_heat_map_holds_each_cells_best_iou():
    spec, boxes = av.AnchorSpec(grid=(9, 13)), [[100, 50, 400, 300], [600, 300, 700, 480], [885, 0, 2010, 9]]
    expected = av.box_iou(av.anchors(spec.layout(500, 889), device="cpu"), boxes).view(9, 13, -1).amax(2)
    assert np.array_equal(av.draw_matches(CAT, boxes, spec, heat=True).panels[0].heat.values, expected)


def test_forced_matches_are_dashed():
    boxes = av.draw_matches(CAT, [[300, 90, 620, 420], [700, 100, 710, 400]], top=1).panels[0].boxes
    assert [(box.label, box.dashed) for box in boxes[2:]] == [("IoU 0.95", False), ("IoU 0.06", True)]


def test_objects_that_tie_for_one_anchor_are_drawn_with_their_own():
    boxes = [[400, 240, 420, 270], [405, 242, 425, 272], [395, 235, 415, 265]]
    drawn = av.draw_matches(CAT, boxes, av.AnchorSpec([0.2], grid=(7, 7))).panels[0].boxes[3:]
    assert len({box.xyxy for box in drawn}) == 3


@pytest.mark.parametrize("heat", [False, True])
def test_a_match_key_names_each_colour_once(heat):
    boxes = [[200, 220, 380, 460], [505, 215, 545, 260]]
    for panel in av.draw_matches((480, 640), boxes, av.preset("yolov5"), heat=heat).panels:
        colours = [entry.colour for entry in panel.key if entry.colour]
        assert len(set(colours)) == len(colours)
        assert set(colours) <= {box.colour for box in panel.boxes}


@pytest.mark.parametrize(("arguments", "name"), [({"top": -1}, "`top=`"), ({"font": "no such font"}, "`font=`")])
def test_errors_name_the_python_argument(arguments, name):
    with pytest.raises(av.UsageError, match=name):
        av.draw_matches(CAT, [[300, 90, 620, 420]], **arguments)
