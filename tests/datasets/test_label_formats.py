"""The formats of labelling tools and public sets, found without a flag."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import anchorviz as av

BOXES = [[20, 10, 80, 60], [120, 50, 180, 90]]
KITTI = "{} 0.00 0 -1.5 {} {} {} {} 1.5 1.6 3.7 2.1 1.6 21.4 -1.2\n"


def labelme(*shapes):
    listed = [
        {"label": label, "shape_type": kind, "points": points, "group_id": group}
        for label, kind, points, group in shapes
    ]
    size = {"imageHeight": 100, "imageWidth": 200}
    return json.dumps({"version": "5", "shapes": listed, "imagePath": "..\\old\\b.jpg", **size}, indent=1)


def region(identity, **value):
    return {"id": identity, "original_width": 200, "original_height": 100, "value": value}


def label_studio(*results):
    annotations = [{"result": results}, {"was_cancelled": True, "result": [region(9, x=1, y=1, width=9, height=9)]}]
    return json.dumps([{"data": {"image": "/data/upload/3/0f3a9b7c-a.png"}, "annotations": annotations}], indent=1)


def cvat(shapes):
    return f'<annotations>\n<image name="a.png" width="200" height="100">\n{shapes}</image></annotations>'


# By format: a file's name and text, the classes of `BOXES` in it, and its number of ignored regions.
FILES = {
    "LabelMe": (
        "images/a.json",
        labelme(
            ("cat", "rectangle", [[80, 60], [20, 10]], None),
            ("dog", "polygon", [[120, 50], [130, 50], [130, 60]], 0),
            ("dog", "circle", [[170, 80], [176, 88]], 0),
            ("nose", "point", [[5, 5]], None),
            ("__ignore__", "rectangle", [[1, 1], [9, 9]], None),
        ),
        ["cat", "dog"],
        1,
    ),
    "CVAT": (
        "annotations.xml",
        cvat(
            '<box label="cat" xtl="25" ytl="5" xbr="75" ybr="65" rotation="90"/><tag label="day"/>'
            '<ellipse label="dog" cx="150" cy="70" rx="30" ry="20"/><polyline label="lane" points="1,1;9,9"/>'
            '<polygon label="dog" points="1,1;9,1;9,9"><attribute name="ignore">true</attribute></polygon>'
        ),
        ["cat", "dog"],
        1,
    ),
    "CVAT video": (
        "annotations.xml",
        "<annotations><meta><task><original_size><width>200</width><height>100</height></original_size></task></meta>"
        '<track label="cat"><box frame="7" outside="0" xtl="20" ytl="10" xbr="80" ybr="60"/>'
        '<box frame="8" outside="1" xtl="20" ytl="10" xbr="80" ybr="60"/></track>'
        '<track label="dog"><mask frame="7" left="120" top="50" width="60" height="40"/></track></annotations>',
        ["cat", "dog"],
        0,
    ),
    "Label Studio": (
        "export.json",
        label_studio(
            region(1, x=40, y=10, width=25, height=60, rotation=90, rectanglelabels=["cat"]),
            region(2, points=[[60, 50], [90, 50], [90, 90]]),
            region(2, points=[[60, 50], [90, 50], [90, 90]], labels=["dog"]),
            region(3, x=5, y=5, width=0.3, keypointlabels=["nose"]),
            {"value": {"choices": ["day"]}},
        ),
        ["cat", "dog"],
        0,
    ),
    "Label Studio, JSON-MIN": (
        "export.json",
        '[{"image": "https://host/a.png?key=secret", "label": [{"x": 10, "y": 10, "width": 30, "height": 50, '
        '"original_width": 200, "original_height": 100, "rectanglelabels": ["cat"]}, '
        '{"x": 75, "y": 70, "radiusX": 15, "radiusY": 20, "ellipselabels": ["dog"]}]}]',
        ["cat", "dog"],
        0,
    ),
    "KITTI": (
        "label_2/a.txt",
        KITTI.format("Car", *BOXES[0]) + KITTI.format("dontcare", 1, 1, 9, 9) + KITTI.format("road sign", *BOXES[1]),
        ["Car", "road sign"],
        1,
    ),
    "VisDrone": (
        "annotations/a.txt",
        "20,10,60,50,1,4,0,0\n1,1,9,9,0,0,0,0\n120,50,60,40,1,9,0,1,\n",
        ["car", "bus"],
        1,
    ),
    "VisDrone from a spreadsheet": (
        "annotations/a.txt",
        "Frame 1\n20.0;10;60;50;1.0;4;0;0\n120;50;60;40;1;9;0;1",
        ["car", "bus"],
        0,
    ),
    "VisDrone video": ("annotations/s.txt", "7,1,20,10,60,50,1,4,0,0\n7,2,120,50,60,40,1,9,0,1\n", ["car", "bus"], 0),
    "keras-yolo3": ("train.txt", "C:\\my set\\images\\a.png 20,10,80,60,0 120,50,180,90,1\n\nb.png\n", ["0", "1"], 0),
    "a bbox column": ("a.csv", 'image_id,bbox\na,"[20, 10, 60, 50]"\nb,[]\na,120 50 60 40\n', ["object"] * 2, 0),
}


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "images/a.png", "sequences/s/0000007.jpg":
        Path(name).parent.mkdir(parents=True)
        Image.new("RGB", (200, 100)).save(name)


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize("as_folder", [False, True])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
@pytest.mark.parametrize("kind", FILES)
def test_each_format_as_people_save_it(kind, encoding, line_end, as_folder):
    name, text, classes, ignored = FILES[kind]
    if encoding != "utf-8":
        name = Path(name).with_suffix(Path(name).suffix.upper())
    save(name, text.replace("\n", line_end), encoding)
    save("README.txt", "Made in 2024.\n")
    dataset = av.read_dataset("." if as_folder else name).with_sizes()
    np.testing.assert_allclose(dataset.boxes, BOXES, atol=1e-3)
    assert [dataset.class_names[number] for number in dataset.classes] == classes
    assert (dataset.sizes_hw[0].tolist(), dataset.skipped.total(), dataset.skipped["crowd"]) == (
        [100, 200],
        ignored,
        ignored,
    )
    assert dataset.what_was_lost() is None and (kind == "CVAT video" or dataset.picture_path(0))
    assert len(av.read_dataset(name, keep_crowd=True)) == 2 + ignored


def test_kittis_calibration_files_are_no_labels():
    save(*FILES["KITTI"][:2])
    save("calib/a.txt", "P0: 7.2e+02 0.0e+00 6.0e+02 0.0e+00 0.0e+00\nR0_rect: 0.99 0.01 -0.01 -0.01 0.99\n")
    dataset = av.read_dataset(".")
    assert len(dataset) == 2 and not any("calib" in note for note in dataset.notes)


@pytest.mark.parametrize("as_folder", [False, True])
@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("labelTxt/a.txt", "gsd:0.14\n20 10 80 10 80 60 20 60 plane 0\n", "20 10 80"),
        ("gt/gt.txt", "1,1,20,10,60,50,1,-1,-1,-1\n2,1,21,10,60,50,1,-1,-1,-1\n", "1,1,20"),
        ("faces.txt", "a.png\n1\n20 10 60 50 0 0 0 0 0 0\n", "20 10 60"),
        ("Label/a.txt", "Cat 20.5 10.5 80.5 60.5\n", "Cat 20.5"),
        (
            "a.json",
            '[{"image": "a.png", "annotations": [{"coordinates": {"x": 5, "y": 5, "width": 6, "height": 5}}]}]',
            "coordinates",
        ),
        (
            "a.json",
            '{"a.png": {"regions": [{"shape_attributes": {"x": 2, "y": 1, "width": 6, "height": 5}}]}}',
            "regions",
        ),
        (
            "a.xml",
            '<dataset><images><image><box top="1" left="2" width="6" height="5"/></image></images></dataset>',
            "<dataset>",
        ),
        ("a.odgt", '{"ID": "a", "gtboxes": [{"fbox": [20, 10, 60, 50]}]}', "gtboxes"),
        ("a.tfrecord", "\x07\x01\x02", "a.tfrecord"),
    ],
)
def test_a_format_that_we_do_not_read_is_told_so(cli, name, text, found, as_folder):
    save(name, text)
    refused = cli("audit", "." if as_folder else name)
    refused.assert_refused(Path(name).name, found, "reads Pascal VOC, COCO")
    assert "divide" not in refused.err and "no boxes" not in refused.err


def test_kittis_split_lists_and_keras_class_names():
    save(*FILES["KITTI"][:2])
    save("label_2/b.txt", KITTI.format("Van", *BOXES[0]))
    save("ImageSets/val.txt", "b\n")
    assert av.read_dataset(".", split="val").class_names == ["Van"]
    save("list/train.txt", FILES["keras-yolo3"][1])
    save("list/classes.txt", "cat\ndog\n")
    dataset = av.read_dataset("list", size_hw=(100, 200))
    assert (dataset.class_names, dataset.notes) == (["cat", "dog"], ())


@pytest.mark.parametrize("separator", [";", "\t"])
def test_visdrone_with_decimal_commas(tmp_path, separator):
    rows = ["406 119 265 70 1 4 0 0", "10,5 30 40,5 20 1 9 1 0"]
    (tmp_path / "0001.txt").write_text("\n".join(rows).replace(" ", separator))
    dataset = av.read_dataset(tmp_path / "0001.txt", size_hw=(540, 960))
    assert dataset.boxes.tolist() == [[406, 119, 671, 189], [10.5, 30, 51, 50]]
