import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from PIL import Image

import anchorviz as av
from anchorviz.render.scene import PALETTE
from tests.support import CAT

FIRST_COLOUR = np.rint(np.array(to_rgb(PALETTE[0])) * 255)


def pixels(drawing):
    return np.asarray(Image.open(io.BytesIO(drawing.to_bytes())))


def line_middles(strip):
    """The middles of the two runs of the first shape's colour along a row or column."""
    found = np.flatnonzero((strip == FIRST_COLOUR).all(1)) + 0.5
    return [run.mean() for run in np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)]


@settings(max_examples=25)
@given(st.integers(600, 1200), st.integers(600, 1200), st.floats(0.4, 0.5), st.floats(0.7, 1.4), st.integers(-9, 9))
def test_drawn_edges_lie_on_the_computed_pixels(height, width, size, ratio, shift):
    row, col = height // 2 + shift, width // 2 - shift
    drawing = av.draw((height, width), av.AnchorSpec([size], [ratio]), (row, col))
    x1, y1, x2, y2 = drawing.anchors[0].box
    image = pixels(drawing)
    assert line_middles(image[row + 20]) == pytest.approx([x1, x2], abs=0.501)
    assert line_middles(image[:, int(x2) - 12]) == pytest.approx([y1, y2], abs=0.501)


def test_the_picture_keeps_its_pixels_and_the_canvas_grows_only_for_overhang():
    photo, spec = np.asarray(Image.open(CAT)), av.AnchorSpec([0.3], [1])
    assert np.array_equal(pixels(av.draw(CAT, spec))[:, :300], photo[:, :300])
    grown = pixels(av.draw(CAT, spec, (250, 10)))
    assert grown.shape[0] == 500 and 889 + 89 < grown.shape[1] < 889 + 110
    assert np.array_equal(grown[:, -600:], photo[:, -600:])
    assert pixels(av.draw(CAT, spec, (250, 10), crop=True)).shape == photo.shape


def test_a_tiny_picture_is_enlarged_by_a_whole_factor():
    tiny = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    image = pixels(av.draw(tiny, av.AnchorSpec([0.3], [1])))
    assert image.shape == (640, 640, 3)
    # Between the grid's lines.
    assert np.array_equal(image[3:100:20, 3::20], tiny[:5]) and np.array_equal(image[18:100:20, 18::20], tiny[:5])


@pytest.mark.parametrize(("size", "level"), [((200, 4000), None), ((32, 32), None), ((500, 889), 0)])
def test_small_anchors_are_enlarged(size, level):
    first_panel = pixels(av.draw(size, av.preset("yolov5"), level=level))[80:500, :620]
    assert np.ptp(np.flatnonzero((first_panel == FIRST_COLOUR).all(2).any(0))) > 90


def test_a_figure_has_a_limit_of_rectangles():
    with pytest.raises(av.UsageError, match="20,000"):
        av.draw_matches((30, 30), [[20, 20, 21, 21]] * 20_001, av.AnchorSpec(grid=(1, 1))).to_bytes()
