"""For those who have only numbers."""

import pytest
import torch

import anchorviz as av
from tests.support import CAT

V5 = "10,13, 16,30, 33,23, 30,61, 62,45, 59,119, 116,90, 156,198, 373,326"
PASTED = """anchors:
  - [10,13, 16,30, 33,23]  # P3/8
  - [30,61, 62,45, 59,119]  # P4/16
  - [116,90, 156,198, 373,326]  # P5/32"""


@pytest.mark.parametrize("typed", [V5, PASTED, f"anchors = {V5}"])
@pytest.mark.parametrize("name", ["yolov5", "darknet-yolov3"])
def test_pasted_pairs_go_to_the_levels_from_the_finest_on(cli, name, typed):
    call = f"boxes --preset {name} --h 64 --w 64 --json"
    assert cli(call, "--shapes-wh", typed).json == cli(call).json


def test_pairs_without_a_preset_are_pixels_or_shares(cli):
    for typed in "10,20,40,30", "0.1,0.2,0.4,0.3":
        cli(f"boxes --h 100 --w 100 --grid 1 --shapes-wh {typed} -o a.pt")
        assert torch.load("a.pt").round().tolist() == [[45, 40, 55, 60], [30, 35, 70, 65]]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--shapes-wh 1,2,3", "leave one over"),
        ("--shapes-wh 1,2,3,4 --preset yolov5", "3 levels"),
        ("--shapes-wh 1,2 --sizes 3", "in place of"),
        ("--shapes-wh 8,8,8,8,8,8 --preset yolo11", "points"),
        ("--shapes-wh=8,-8", "above 0"),
        ("--preset yolov5 --input-size 1x2x3", "WIDTHxHEIGHT"),
    ],
)
def test_numbers_that_do_not_fit_are_refused(cli, flags, words):
    cli(f"count --h 9 --w 9 {flags}").assert_refused(words)


@pytest.mark.parametrize(
    ("name", "grid"), [("yolov5", (48, 160)), ("darknet-yolov3", (12, 40)), ("mmdet-retinanet", (48, 160))]
)
def test_an_input_may_be_wider_than_high(cli, name, grid):
    level = cli(f"count --h 375 --w 1242 --preset {name} --input-size 1280x384 --json").json["levels"][0]
    assert (level["rows"], level["cols"]) == grid


def test_count_names_the_pairing(cli):
    assert "pairing first: 3 sizes + 3 ratios − 1 = 5" in cli("count --h 9 --w 9").out
    assert "pairing all: 3 sizes × 3 ratios = 9" in cli("count --h 9 --w 9 --pairing all").out


def test_strides_and_offsets_may_differ_by_axis():
    level = av.LevelSpec(stride=8, stride_y=4, offset=0, offset_y=1.5, shapes=[(2, 2)])
    layout = av.AnchorSpec(unit="pixels", levels=[level]).layout(8, 16)
    centres = av.anchors(layout, device="cpu")[:, :2] + 1
    assert centres.tolist() == [[0, 6], [8, 6], [0, 10], [8, 10]]
    assert av.match(layout, [[7, 9, 9, 11]]).anchor.tolist() == [3]


def test_an_ultralytics_output_is_read_from_its_tuple(cli):
    raw = {"boxes": torch.zeros(1, 64, 21), "scores": torch.zeros(1, 1, 21)}
    torch.save((torch.zeros(1, 5, 21), raw), "out.pt")
    call = "match --h 32 --w 32 --no-resize --preset yolo11 --box 0,0,30,30 --predictions out.pt --json"
    assert cli(call).json["are_candidates"] is False


def test_what_does_not_mean_what_it_seems_gets_a_note(cli):
    assert "does not undo" in cli("encode --preset darknet-yolov3 --anchor 0,0,9,9 --box 1,1,8,8 --level 0").err
    assert "--h 128 --w 128" in cli("boxes --preset mediapipe-face-short --h 48 --w 64 -o a.npy").err
    assert "own table" not in cli("boxes --preset mediapipe-face-short --h 128 --w 128 -o a.npy").err


@pytest.mark.parametrize("command", ["match", "compare --preset yolov5 --preset yolov8"])
@pytest.mark.parametrize("box", ["900,100,990,200", "10,600,90,700", "-90,5,-10,50"])
def test_an_object_outside_the_picture_is_refused(cli, command, box):
    cli(f"{command} '{CAT}' --box={box}").assert_refused("outside the picture, which is 889 wide and 500 high")


def test_more_numbers_after_a_box_are_no_label(cli):
    cli(f"match '{CAT}' --box 1,1,90,90,5,6 --table").assert_refused("has more numbers")
    assert cli(f"match '{CAT}' --box 1,1,90,90,5 --table").code == 0
