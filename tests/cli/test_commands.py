"""The commands that need no dataset."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import anchorviz as av
from anchorviz.cli.app import COMMANDS
from tests.support import CAT, LABELS, process

SIZE = "--h 500 --w 889"


def test_the_main_example(cli):
    drawn = cli("draw --sizes 0.57 --ratios 0.58 --at 250,445", CAT)
    assert (drawn.code, drawn.out) == (0, "cat_anchors.png\n")
    assert "unit area; row 250, column 445" in drawn.err
    assert Image.open("cat_anchors.png").size == (889, 500)
    listed = cli("draw --sizes 0.57 --ratios 0.58 --xy 445,250 --json", CAT).json
    assert (listed["count"], listed["anchors"][0]["index"]) == (444_500, 222_695)
    assert listed["anchors"][0]["box"] == pytest.approx([300.79, 1.00, 590.21, 500.00], abs=0.005)


def test_a_table_stands_in_for_the_figure_unless_one_is_asked_for(cli):
    assert "300.79  1.00  590.21  500.00" in cli("draw --sizes .57 --ratios .58 --at 250,445 --table", CAT).out
    assert not os.listdir()
    assert cli(f"draw {SIZE} --table -o blank.svg").out.endswith("blank.svg\n")
    assert os.listdir() == ["blank.svg"]


def test_count_shows_its_arithmetic_and_heads(cli):
    assert "444,500 centres × 5 per centre = 2,222,500" in cli(f"count {SIZE}").out
    line = "count --h 224 --w 224 --grid 7x7 --unit sides --pairing all"
    line += " --sizes 0.2,0.4,0.6 --ratios 1:1,1:2,2:1 --classes 20"
    for shape in "7×7×189", "7×7×36", "batch×441×21", "batch×441×4":
        assert shape in cli(line).out
    assert cli(f"{line} --json").json["heads"] == {"classification": [441, 21], "regression": [441, 4]}


@pytest.mark.parametrize(
    ("name", "columns"),
    [("torchvision-retinanet", 21), ("mmdet-retinanet", 20), ("mmdet-fasterrcnn", 1), ("yolov5", 21)],
)
def test_heads_follow_the_preset(cli, name, columns):
    assert cli(f"count {SIZE} --preset {name} --classes 20 --json").json["heads"]["classification"][1] == columns


def test_solve_gives_a_command_that_reproduces_the_box(cli):
    found = cli(f"solve {SIZE} --box 300,0,589,500 --json").json
    assert [found[key] for key in ("size", "ratio", "normalized_ratio")] == pytest.approx(
        [0.570, 0.578, 0.325], abs=5e-4
    )
    again = cli(found["command"].removeprefix("anchorviz ") + " --json").json
    assert again["anchors"][0]["box"] == pytest.approx([300, 0.5, 589, 500.5], abs=1e-3)


@pytest.mark.parametrize(
    "typed", ["0.75,0.5", "'0.75 0.5'", "'[0.75, 0.5]'", "0.75 --sizes 0.5", "0.75,0.5,", "0.75，０.5", "'3/4; 1 : 2'"]
)
def test_lists_as_people_type_them(cli, typed):
    anchors = cli(f"boxes {SIZE} --ratios 1 --at '(250, 445)' --sizes {typed} --json").json["anchors"]
    assert [(each["size"], each["row"], each["col"]) for each in anchors] == [(0.75, 250, 445), (0.5, 250, 445)]


def test_coordinates_are_the_pictures_unless_asked(cli):
    line = "boxes --h 448 --w 896 --preset tiny-vgg16 --cell 3,3 --shape 0 --format cxcywh --json"
    for coords, box in (
        ("pixels", [448, 224, 179.2, 89.6]),
        ("input", [112, 112, 44.8, 44.8]),
        ("normalized", [0.5, 0.5, 0.2, 0.2]),
    ):
        assert cli(f"{line} --coords {coords}").json["anchors"][0]["box"] == pytest.approx(box, abs=1e-3)


@pytest.mark.parametrize("spec", ["--preset yolov5", "--preset d2l"])
def test_the_whole_grid_goes_to_each_kind_of_file(cli, spec):
    layout = av.preset(spec.split()[1]).layout(230, 310)
    expected = layout.to_picture(av.anchors(layout, device="cpu").double()).float().numpy()
    for name in "a.npy", "a.pt", "a.csv":
        assert cli(f"boxes --h 230 --w 310 {spec} -o {name}").out == f"{name}\n"
    assert np.array_equal(np.load("a.npy"), expected)
    assert np.array_equal(torch.load("a.pt"), expected)
    assert np.array_equal(torch.load("a.pt", mmap=True), expected)
    np.testing.assert_allclose(np.loadtxt("a.csv", delimiter=",", skiprows=1), expected, atol=1e-4)


def test_a_printed_preset_loads_back(cli):
    Path("my.toml").write_bytes(cli("presets mmdet-ssd300").out.replace("\n", "\r\n").encode("utf-16"))
    assert cli(f"boxes {SIZE} --spec my.toml --json").json == cli(f"boxes {SIZE} --preset mmdet-ssd300 --json").json
    assert all(name in cli("presets").out for name in av.preset_names())


def test_flags_override_a_preset(cli):
    assert cli(f"count {SIZE} --preset tiny-vgg16 --stride 16 --ratios 1 --json").json["count"] == 14 * 14 * 3
    assert cli(f"count {SIZE} --preset mmdet-retinanet --ratios 1,3 --json").json["levels"][0]["per_cell"] == 6
    assert cli(f"count {SIZE} --preset yolov5 --input-size 1280 --json").json["input"] == {
        "height": 1280,
        "width": 1280,
    }
    assert cli(f"count {SIZE} --preset mmdet-retinanet --no-resize --json").json["input"] == {
        "height": 500,
        "width": 889,
    }


def test_compare_measures_each_unit(cli):
    specs = cli("compare --sizes 0.57 --ratios 0.58 --json -o units.png", CAT).json["specs"]
    measured = [[spec["anchors"][0][key] for key in ("true_size", "true_ratio", "share")] for spec in specs]
    np.testing.assert_allclose(measured, [[0.57, 0.58, 1], [0.427, 0.58, 0.562], [0.57, 1.031, 1]], atol=1e-3)
    assert "mmdet-retinanet" in cli("compare --preset yolov5 --preset mmdet-retinanet", CAT).out
    assert sorted(os.listdir()) == ["cat_compare.png", "units.png"]


def test_match_tells_real_from_forced(cli):
    line = "match --h 100 --w 100 --sizes 20 --ratios 1 --unit pixels --stride 20 --box 1,0,21,20,a,b --box 48,20,52,80"
    found = cli(f"{line} --json").json
    assert (found["positive"], found["ignored"], found["background"]) == (2, 0, 23)
    assert found["matches"][0] == {
        "anchor": 0,
        "object": 0,
        "iou": 0.904762,
        "forced": False,
        "offsets": [0.5, 0, 0, 0],
    }
    assert (found["matches"][1]["anchor"], found["matches"][1]["forced"]) == (7, True)
    assert (found["objects"][0]["label"], found["objects"][1]["anchor"]) == ("a,b", 12)
    assert cli(f"{line} --force ties-own --json").json["positive"] == 4
    assert cli(f"{line} --force none --negative 0.1 --json").json["ignored"] == 3
    assert "2 positive (1 real, 1 forced)" in cli(line).out


def test_match_takes_objects_from_a_dataset(cli):
    found = cli("match --preset yolov5 --heat --json -o m.png --labels", LABELS, CAT).json
    assert [each["label"] for each in found["objects"]] == ["cat", "eye", "eye", "nose"]
    assert found["objects"][1]["box"] == pytest.approx([266, 128, 404, 248], abs=1e-3)


def test_encode_and_decode_show_their_steps(cli):
    encoded = cli("encode --anchor 100,100,200,200 --box 90,90,230,210")
    assert "tx = 10·(cx − ax)/aw = 10·(160 − 150)/100 = 1\n" in encoded.out
    assert "tw = 5·ln(w/aw) = 5·ln(140/100) = 1.6824\n" in encoded.out
    decoded = cli("decode --anchor 100,100,200,200 --offsets 1,0,1.682361,0.911608 --json").json
    assert decoded["boxes"] == [pytest.approx([90, 90, 230, 210], abs=1e-3)]
    assert cli("encode --preset yolov5 --anchor -1,-2.5,9,10.5 --box 0,0,6,6 --json").json["offsets"] == [
        [0.375, 0.375, 0.75, 0.75]
    ]


@pytest.mark.parametrize("file", ["p.npz", "p.pt"])
def test_decode_finds_and_explains_detections(cli, file):
    logits, offsets = torch.tensor([9.0, 0, 0]).repeat(1, 441, 1), torch.zeros(1, 441, 4)
    # The middle cell's largest square, and its neighbours' on either side.
    logits[0, 222, 1], logits[0, 231, 1], logits[0, 213, 2] = 14, 12, 11
    np.savez("p.npz", logits=logits, offsets=offsets)
    torch.save({"probabilities": logits.softmax(2), "offsets": offsets}, "p.pt")
    line = f"decode --preset tiny-vgg16 --predictions {file} --names cat,dog"
    found = cli(f"{line} --json", CAT).json
    assert [(each["anchor"], each["name"]) for each in found["detections"]] == [(222, "cat"), (213, "dog")]
    assert found["boxes"][0] == pytest.approx([177.8, 100, 711.2, 400], abs=1e-2)
    assert len(cli(f"{line} --across-classes --json", CAT).json["boxes"]) == 1
    assert "suppressed by 222 (IoU 0.62)" in cli(f"{line} --explain", CAT).out
    cli(f"decode --preset yolov5 --predictions {file}", CAT).assert_refused("[1, 441, 4]", "[25200, 4]")


def test_pickled_code_is_never_run(cli):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    torch.save({"offsets": Trap()}, "p.pt")
    cli(f"decode {SIZE} --predictions p.pt").assert_refused("p.pt")
    assert not os.path.exists("sprung")


REFUSALS = [
    ("draw cat.jpg --sizes 0", "above 0"),
    ("draw cat.jpg --ratios=-1", "-1"),
    ("draw cat.jpg --sizes nan", "finite"),
    ("draw cat.jpg --sizes 32", "--unit pixels"),
    ("draw cat.jpg --ratios 1:0", "1:0"),
    ("draw cat.jpg --at 600,250", "swapped"),
    ("draw cat.jpg --at 250,889", "columns 0 to 888"),
    ("draw cat.jpg --at 1,1 --cell 1,1", "give one"),
    ("draw cat.jpg --all --table -o all.png", "20,000"),
    ("draw cat.jpg --heat -o cat.html", "--heat"),
    ("draw cat.jpg --h 5 --w 5", "not both"),
    ("draw cat.jpg --preset yolov5 --sizes 3", "--sizes cannot"),
    ("draw cat.jpg --preset yolov5 --cell 1,1", "--level"),
    ("draw cat.jpg --input-size 640", "--input-size"),
    ("draw cat.jpg --preset torchvison-retinanet", "did you mean torchvision-retinanet"),
    ("draw cat.jpg -o cat.jpg", "input"),
    ("draw cat.jpg -o cat.bmp", ".png"),
    ("draw cat.jpg -o nowhere/cat.png", "nowhere"),
    ("draw cat.jpg --sizes 900000 --unit pixels", "--crop"),
    ("draw dog.jpg", "dog.jpg does not exist"),
    ("draw half.jpg", "truncated"),
    ("draw phone.jpg", "HEIC"),
    ("draw --h 20000 --w 20000", "250 MP"),
    ("draw cat.jpg --grid 4 --grid 2", "--grid is given 2 times"),
    ("draw cat.jpg -o ''", "-o is empty"),
    ("draw cat.jpg --heat --table", "--heat is for the figure"),
    ("compare cat.jpg --font Sans --json", "--font is for the figure"),
    ("match cat.jpg --top 0 --table", "--top is for the figure"),
    ("draw cat.jpg --coords input", "--table"),
    ("count -h 500", "-h"),
    ("count --h 500", "--w"),
    ("export --preset yolov5", "torchvision, mmdet"),
    ("boxes --h 9 --w 9 -o a.txt", ".npy"),
    ("solve --h 9 --w 9 --box 5,5,1,9", "reversed"),
    ("match cat.jpg --box 1,2,inf,4", "finite"),
    ("match cat.jpg --box 1,2,3,4 --preset yolov5 --positive 0.6", "--positive"),
    ("match half.jpg --box 1,2,3,4", "truncated"),
    ("audit none.json", "does not exist"),
]


def test_errors_name_the_cause_before_torch_is_loaded(cli):
    shutil.copy(CAT, "cat.jpg")
    Path("half.jpg").write_bytes(CAT.read_bytes()[:9000])
    Path("phone.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    for line, word in REFUSALS:
        cli(line).assert_refused(word)
    assert sorted(os.listdir()) == ["cat.jpg", "half.jpg", "phone.jpg"]
    assert Path("cat.jpg").read_bytes() == CAT.read_bytes()
    assert "torch" not in modules_after([line for line, _ in REFUSALS] + ["draw cat.jpg"])


def modules_after(lines):
    calls = [shlex.split(line) for line in lines]
    script = f"import sys; from anchorviz.cli.main import run; [run(w) for w in {calls}]; print(); print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()


def test_arithmetic_loads_neither_torch_nor_matplotlib():
    lines = [
        f"count {SIZE} --preset yolov5",
        f"count {CAT}",
        f"solve {SIZE} --box 1,1,9,9",
        "presets",
        "--help",
        "fit --help",
    ]
    modules = modules_after([*lines, "export --preset yolov5 --to yolov5"])
    assert "anchorviz.detector.solve" in modules
    assert not {"torch", "matplotlib"} & set(modules)


def test_one_figure_loads_only_what_it_needs(tmp_path):
    modules = modules_after([f"draw {CAT} --sizes 0.5 --stride 8 --at 9,9 --crop -o {tmp_path}/a.png"])
    assert (tmp_path / "a.png").exists()
    assert not {"torch", "pydantic", "rich", "multiprocessing", "pickletools", "matplotlib.figure"} & set(modules)


def test_exit_codes_tell_a_wrong_call_from_a_failed_job(cli):
    assert [cli(line).code for line in ("draw dog.jpg", "draw --nope", f"draw {SIZE} --sizes 0", "nope")] == [
        1,
        2,
        2,
        2,
    ]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_an_absent_device_is_an_error(cli):
    for line in "draw", "count", "boxes", "match --box 1,1,5,5":
        cli(f"{line} {SIZE} --device cuda").assert_refused("cuda is not available")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    assert "Example:" in cli(f"{command} --help").out


def test_version_and_completion():
    assert process("--version").stdout == f"anchorviz {av.__version__}\n"
    typed = {"_ANCHORVIZ_COMPLETE": "complete_bash", "COMP_WORDS": "anchorviz draw --siz", "COMP_CWORD": "2"}
    assert process(env=os.environ | typed).stdout.split() == ["--sizes"]


def test_a_plain_terminal_and_a_home_that_cannot_be_written(tmp_path):
    plain = {key: value for key, value in os.environ.items() if not key.startswith(("XDG", "MPL"))}
    plain |= {"PYTHONIOENCODING": "ascii", "TERM": "dumb", "HOME": "/proc/none", "MPLBACKEND": "nonsense"}
    assert "500x889 = 444,500" in process("count", CAT, env=plain).stdout
    drawn = process("compare", CAT, env=plain, cwd=tmp_path)
    assert (drawn.returncode, drawn.stderr) == (0, "")
    assert drawn.stdout.isascii() and "\x1b" not in drawn.stdout and "sqrt(wh/WH)" in drawn.stdout


@pytest.mark.parametrize("line", [f"boxes {SIZE} --grid 50 --all", "presets yolov5", "draw --help"])
def test_a_closed_pipe_is_quiet(line):
    reader, writer = os.pipe()
    os.close(reader)
    closed = process(*line.split(), capture_output=False, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert closed.stderr == ""
    assert closed.returncode != 0


def test_boxes_within_0_to_1_are_shares_of_the_picture(cli):
    line = f"match {SIZE} --grid 7 --json --box 0.1,0.08,0.52,0.92"
    shares, pixels = cli(line), cli(f"{line} --box 5,5,9,9")
    assert shares.json["objects"][0]["box"] == pytest.approx([88.9, 40, 462.28, 460]) and "shares" in shares.err
    assert pixels.json["objects"][0]["box"] == pytest.approx([0.1, 0.08, 0.52, 0.92]) and "box 0" in pixels.err
    assert cli(f"{line} --box .5,.2,1.02,.9").json["objects"][1]["box"][2] == pytest.approx(1.02 * 889)
    assert cli(f"solve {SIZE} --box 0.25,0.25,0.75,0.75 --json").json["size"] == pytest.approx(0.5)


@pytest.mark.parametrize(("name", "size"), [("d2l", 200), ("yolov5", 640), ("torchvision-ssd300", 300)])
def test_some_shapes_of_the_whole_grid_go_to_a_file(cli, name, size):
    layout = av.preset(name).layout(size, size)
    last = max(level.per_cell for level in layout.levels) - 1
    assert cli(f"boxes --h {size} --w {size} --preset {name} --shape {last} -o s.npy").code == 0
    chosen = [index for index in range(layout.count) if layout.site(index).shape == last]
    assert np.array_equal(np.load("s.npy"), av.anchors(layout, device="cpu")[chosen])


def test_a_picture_never_gets_the_labels_of_its_namesake(cli):
    for folder, colour in ("train", "red"), ("val", "blue"), ("other", "green"), ("copy", "red"):
        os.mkdir(folder)
        Image.new("RGB", (50, 50), colour).save(f"{folder}/1.jpg")
    Path("a.csv").write_text("file,width,height,x1,y1,x2,y2\ntrain/1.jpg,50,50,5,5,30,30\n")
    line = "match --labels a.csv --grid 3 --json"
    for name in "val/1.jpg", "other/1.jpg":
        cli(line, name).assert_refused(name, "another picture")
    for more in "train/1.jpg", "1.jpg", "copy/1.jpg", "other/1.jpg --images other":
        assert len(cli(f"{line} {more}").json["objects"]) == 1
    shutil.rmtree("train")
    cli(line, "val/1.jpg").assert_refused("another picture")
