"""Figures and tables say what is so, and can be read."""

from pathlib import Path

import pytest
from PIL import Image

import anchorviz as av
from anchorviz.render.canvas import Canvas
from anchorviz.render.dashes import draw_dashed
from anchorviz.render.encode import rasterise
from anchorviz.render.finish import finished
from anchorviz.render.fonts import Fonts
from anchorviz.render.restyle import restyled
from anchorviz.render.scene import ALARM, Frame, shared_area
from tests.support import CAT

PAIR = [[233, 89, 386, 262], [134, 105, 341, 253]]
# Lines of text on a narrow receipt, from a speck to the whole width, and two boxes that nearly coincide.
RECEIPT = [[5, 4 + 12 * row, 8 + 3 * row, 10 + 12 * row] for row in range(50)]
RECEIPT += [[20, 300, 120, 400], [20, 300, 120, 401]]


def words(canvas):
    return {stroke.words for stroke in canvas.strokes if stroke.words}


def test_the_nms_steps_name_the_suppressed_boxes():
    boxes = [[0, 0, 50, 50], [90, 0, 140, 50], [1, 0, 50, 50], [2, 0, 50, 50]]
    frames = av.draw_nms(None, boxes, [0.9, 0.8, 0.7, 0.6]).frames()
    assert "Box 0 suppresses boxes 2 and 3" in [text.text for frame in frames for text in frame.panels[0].texts]


@pytest.mark.parametrize(
    "preset", ["yolo11", "yolov5", "torchvision-retinanet", "torchvision-fcos", "mmdet-atss", "darknet-yolov4-tiny"]
)
def test_match_and_audit_agree_on_who_is_in_trouble(cli, preset):
    Image.new("RGB", (170, 640)).save("a.png")
    rows = [f"a.png,170,640,text,{x1},{y1},{x2},{y2}" for x1, y1, x2, y2 in RECEIPT]
    Path("labels.csv").write_text("\n".join(["filename,width,height,class,xmin,ymin,xmax,ymax", *rows]))
    audit = av.audit("labels.csv", av.preset(preset))
    count = f"{audit.objects - audit.covered} of 52 objects {audit.rule.missed_words}"
    assert count in cli(f"match --labels labels.csv --preset {preset} --worst 1 --json").err
    table = cli(f"match a.png --labels labels.csv --preset {preset} --table").out
    missed = {reason: number for reason, number in audit.reasons.items() if "lost" not in reason}
    for reason, number in missed.items():
        assert (f"{reason} ({number} object" if len(missed) > 1 else f": {reason}\n") in table
    (panel,) = av.draw_matches("a.png", RECEIPT, av.preset(preset)).panels
    assert any(entry.text.startswith(count) for entry in panel.key)
    assert sum(box.colour == ALARM for box in panel.boxes) == sum(audit.reasons.values())


def test_a_packed_picture_is_enlarged_and_each_close_up_has_its_own_dots():
    drawing = av.draw_matches((640, 170), RECEIPT, av.preset("yolo11"))
    (panel,) = drawing.panels
    assert (len(panel.boxes), len(panel.dots)) == (len(RECEIPT), 0)
    assert drawing.image().height >= 3 * 640
    for close_up in panel.close_ups:
        assert f": {sum(len(dots.xy) for dots in close_up.dots)} candidate" in close_up.title


def test_an_object_without_a_close_up_keeps_its_name():
    boxes = [[x, 100, x + 30, 130] for x in range(20, 860, 120)]
    (panel,) = av.draw_matches(CAT, boxes, av.preset("torchvision-retinanet")).panels
    assert all(box.label for box in panel.boxes[:7])


def test_labels_hold_still_and_the_caption_counts_what_is_drawn():
    spec = av.AnchorSpec(grid=(14, 14), sizes=[0.3, 0.35, 0.4], matcher=av.Matcher(positive=0.4, negative=0.3))
    drawing = av.draw_matches((330, 450), PAIR, spec, ["mother", "joey"], ignored=True, background=True)
    frames = drawing.frames()
    canvases = finished([frame._replace(caption=".") for frame in frames], drawing.fonts, False, drawing.style)
    first, second, last = map(words, canvases)
    assert first < second < last
    assert f"of which {sum(each.text.startswith('IoU') for each in second)} are drawn" in frames[1].caption


def test_dashes_on_a_shared_edge_leave_gaps():
    canvas = Canvas(200, 60, Fonts(None))
    draw_dashed(canvas, [(x, 10, x + 150, 50) for x in range(10, 20)], "#000000", 2, 1, 2)
    picture = rasterise(canvas)
    assert sum(picture.getpixel((x, 10))[0] == 255 for x in range(50, 150)) == 40


@pytest.mark.parametrize("colors", [["navy", "gold"], ["#009E73"]])
def test_a_users_colour_has_one_meaning(colors):
    style = av.Style(colors=colors)
    ((panels, _, _),) = restyled([Frame(av.draw_iou(None, PAIR).panels)], style)
    used = [each.colour for each in [*panels[0].boxes, *panels[0].areas[-2:]]]
    assert (tuple(used[: len(colors)]), len(set(used))) == (style.colors, 4)


def test_larger_text_hides_no_box_and_the_working_follows_it():
    usual, large = (av.draw_encoding(CAT, *PAIR, style=av.Style(font_size=size)) for size in (30, 40))
    (panel,) = large.panels
    assert panel.texts[0].size == pytest.approx(usual.panels[0].texts[0].size * 4 / 3, rel=0.01)
    tags = [text for text in panel.texts if text.is_label]
    assert [tag.second_line[:2] for tag in tags if tag.text.startswith("h =")] == ["th"]
    for tag in tags:
        left, top = tag.xy
        spot = (left, top, left + large.fonts.outline(tag.text).width * tag.size, top + tag.size)
        assert not any(shared_area(spot, box.xyxy) for box in panel.boxes)


def test_typed_anchors_make_a_slide():
    assert av.draw_matches((330, 450), PAIR, anchors=PAIR).image().width == 1600


def test_the_advice_to_add_an_output_suits_many_pictures(cli):
    for name in "ab":
        Image.new("RGB", (99, 99)).save(f"{name}.png")
    line = "match a.png b.png --box 5,5,50,50 --grid 3x3 --json --skip-existing"
    cli(line).assert_refused("add -o figures/ ")
    assert cli(f"{line} -o figures/").code == 0


def test_a_heat_map_that_was_not_asked_for_points_to_rectangles(cli):
    line = "draw --h 99 --w 99 --grid 6x6,1x1 --all"
    assert "--rectangles" in cli(f"{line} -o a.png").err
    assert "--rectangles" not in cli(f"{line} --heat -o b.png").err + cli(f"{line} --level 1 -o c.png").err


@pytest.mark.parametrize("line", ["nms --box 1,1,9,9 --scores 1", "match --h 50 --w 50 --box 1,1,9,9 --grid 2x2"])
def test_numbered_frames_are_refused_where_the_guard_cannot_know_them(cli, line):
    Path("lines").write_text(f"{line} -o step-%d.png")
    cli("batch lines --jobs 1").assert_refused("numbered frames", code=1)
    if line.startswith("match"):
        cli(f"{line} -o step-%d.png --skip-existing").assert_refused("numbered frames")
    assert not list(Path().glob("step*"))
