import io

import numpy as np
import pytest
from lxml import etree
from PIL import Image

from anchorviz.render.canvas import Canvas
from anchorviz.render.encode import encode
from anchorviz.render.fonts import Fonts
from anchorviz.render.png import encode_png
from tests.support import CAT, process


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".svg", ".pdf", ".html"])
def test_the_same_bytes_whatever_the_matplotlibrc(tmp_path, suffix):
    assert process("draw", CAT, "-o", f"plain{suffix}", cwd=tmp_path).returncode == 0
    hostile = "text.usetex: True\ntext.kerning_factor: 6\nfigure.facecolor: red\nsavefig.bbox: tight\nsavefig.dpi: 20\n"
    (tmp_path / "matplotlibrc").write_text(
        hostile + "path.sketch: 5, 10, 2\npath.snap: False\nsvg.image_inline: False\n"
    )
    process("draw", CAT, "-o", f"styled{suffix}", cwd=tmp_path)
    assert (tmp_path / f"plain{suffix}").read_bytes() == (tmp_path / f"styled{suffix}").read_bytes()


@pytest.mark.parametrize("size", [(1, 1), (3, 70_000), (700, 400)])
def test_png_is_lossless(size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    data = encode_png(np.asarray(Image.fromarray(noise).convert("RGBX")))
    Image.open(io.BytesIO(data)).verify()
    assert np.array_equal(Image.open(io.BytesIO(data)), noise)


def test_svg_has_each_kind_of_stroke():
    canvas = Canvas(40, 30, Fonts(), clip=(2, 3, 22, 13))
    canvas.rectangles([(1, 2, 10.5, 20)], "#56B4E9", width=2, alpha=0.5, dash=4)
    canvas.clip = None
    canvas.segments([(0, 0, 5, 5), (1, 0, 6, 5)], "#000000", 1)
    canvas.disc(20, 15, 4, "#FFFFFF")
    root = etree.fromstring(encode(canvas, ".svg"))
    _, clip, dashed, segments, disc = root
    assert root.get("viewBox") == "0 0 40 30"
    assert dict(clip[0].attrib) == {"x": "2", "y": "3", "width": "20", "height": "10"}
    assert dict(dashed.attrib) == {
        "d": "M1.0 2.0 L10.5 2.0 10.5 20.0 1.0 20.0 Z",
        "fill": "none",
        "stroke": "#56B4E9",
        "stroke-opacity": "0.5",
        "stroke-width": "2",
        "stroke-dasharray": "12 8",
        "clip-path": f"url(#{clip.get('id')})",
    }
    assert segments.get("d") == "M0.0 0.0 L5.0 5.0 M1.0 0.0 L6.0 5.0" and "clip-path" not in segments.attrib
    assert disc.get("fill") == "#FFFFFF" and disc.get("d").startswith("M20.0 11.0 C")
