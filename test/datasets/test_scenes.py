import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import ObjectClass
from road_context_ros.datasets.labels.boxes import object_class
from road_context_ros.datasets.labels.groups import guess_groups
from road_context_ros.datasets.scenes import read_scenes

HEADER = "path,x0,y0,x1,y1,class\n"
VAN = [20, 10, 60, 50, 1, ObjectClass.CAR]
YOLO_VAN = "1 0.2 0.3 0.2 0.4\n"
NAMES = "names: [dog, van]\n"
LINE = [[10, 90], [80, 50]]


def rows_of(boxes):
    return np.column_stack([boxes.xyxy, boxes.scores, boxes.classes]).tolist()


def write(folder, files):
    """None stands for a 200x100 image."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (200, 100)).save(folder / name)
        else:
            text = content if isinstance(content, str) else json.dumps(content)
            (folder / name).write_text(text, encoding="utf-8")


def coco(image=(), **annotation):
    return {
        "images": [{"id": 7, "file_name": "a.jpg", **dict(image)}],
        "annotations": [{"image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 40], **annotation}],
        "categories": [{"id": 0, "name": "everything"}, {"id": 3, "name": "Van"}],
    }


TABLE = {"a.jpg": None, "boxes.csv": HEADER + "a.jpg,20,10,60,50,van"}
DARKNET = {"a.jpg": None, "a.txt": YOLO_VAN, "classes.txt": "dog\nvan\n"}
ROBOFLOW = {
    "valid/images/a.jpg": None,
    "valid/labels/a.txt": YOLO_VAN,
    "data.yaml": NAMES + "val: ../valid/images\ntest: ../test/images",
}
CVAT = {"images/default/a.jpg": None, "annotations/instances_default.json": coco()}
LAYOUTS = {
    "table beside a manifest": ("m.csv", TABLE | {"m.csv": "path\n./a.jpg"}),
    "table as the manifest": ("boxes.csv", TABLE),
    "table from a spreadsheet": (
        "",
        TABLE | {"boxes.csv": "\ufeffClass;Path;X0;Y0;X1;Y1\r\nVans;a.jpg;20,0;10;60;50\r\n;;\r\n"},
    ),
    "coco": ("c.json", {"a.jpg": None, "c.json": coco()}),
    "coco beside a manifest": ("m.csv", {"a.jpg": None, "c.json": coco(), "m.csv": "path\na.jpg"}),
    "coco of a larger picture": (
        "",
        {"a.jpg": None, "c.json": coco({"width": 400, "height": 200}, bbox=[40, 20, 80, 80])},
    ),
    "coco from roboflow": ("", {"train/a.jpg": None, "train/_annotations.coco.json": coco()}),
    "coco from cvat": ("", CVAT),
    "coco file from cvat": ("annotations/instances_default.json", CVAT),
    "coco mask from cvat": ("", {"a.jpg": None, "c.json": coco(iscrowd=1, attributes={})}),
    "yolo in one folder": ("", DARKNET),
    "yolo beside a manifest": ("m.csv", DARKNET | {"m.csv": "path\na.jpg"}),
    "yolo polygon": ("", DARKNET | {"a.txt": "1 0.1 0.1 0.3 0.2 0.2 0.5"}),
    "yolo from roboflow": ("data.yaml", ROBOFLOW),
    "yolo split from roboflow": ("valid", ROBOFLOW),
    "yolo from a notebook": (
        "data.yaml",
        ROBOFLOW
        | {"data.yaml": NAMES + "path: /content/cars-1\nval: /content/cars-1/valid/images"},
    ),
    "yolo from a download": (
        "data.yaml",
        ROBOFLOW | {"data.yaml": NAMES + "val: cars-1/valid/images/"},
    ),
    "table from another machine": (
        "boxes.csv",
        TABLE | {"boxes.csv": HEADER + "C:\\Users\\me\\a.jpg,20,10,60,50,van"},
    ),
    "coco from another machine": (
        "c.json",
        {"images/a.jpg": None, "c.json": coco({"file_name": "/data/upload/1/a.jpg"})},
    ),
    "yolo from cvat": (
        "data.yaml",
        {
            "images/train/a.jpg": None,
            "labels/train/a.txt": YOLO_VAN,
            "train.txt": "data/images/train/a.jpg",
            "data.yaml": "names: {0: dog, 1: van}\npath: .\ntrain: train.txt",
        },
    ),
    "yolo 1.1 from cvat": (
        "",
        {"obj_train_data/a.jpg": None, "obj_train_data/a.txt": YOLO_VAN, "obj.names": "dog\nvan"},
    ),
}


@pytest.mark.parametrize(("manifest", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_box(tmp_path, manifest, files):
    write(tmp_path, files)
    (scene,) = read_scenes(tmp_path / manifest)
    assert rows_of(scene.boxes) == [pytest.approx(VAN)]
    assert scene.image().size == (200, 100)


def lanes(*entries):
    return {"a.jpg": None, "lanes.jsonl": "\n".join(map(json.dumps, entries))}


def table(row):
    return {"a.jpg": None, "boxes.csv": HEADER + row}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (table("b.jpg,1,2,3,4,car"), "boxes.csv, line 2: there is no file 'b.jpg'"),
        (table("a.jpg,50,50,20,20,car"), "line 2: 50, 50, 20, 20 are no left, top"),
        (table("a.jpg,nan,2,3,4,car"), "line 2: nan"),
        (table("a.jpg,one,2,3,4,car"), "line 2: x0 'one' is not a number"),
        (table("a.jpg,300,2,400,4,car"), "line 2: .* outside the 200x100 picture"),
        (table("a.jpg,.1,.2,.3,.4,car"), "shares of the picture; give pixels"),
        (table("a.jpg,1,2,3,4,0"), "no class is one of car.* '0'"),
        (TABLE | {"frames.csv": "path,group\na.jpg,x\na.jpg,y"}, "line 3: .* group on line 2"),
        (TABLE | {"a.jpg": "text"}, "line 2: .*a.jpg"),
        (DARKNET | {"a.txt": "\n1 40 30 40 40"}, "a.txt, line 2: .* from 0 to 1"),
        (DARKNET | {"a.txt": "2 .2 .3 .2 .4"}, "a.txt, line 1: the class 2 is not in classes.txt"),
        (DARKNET | {"a.txt": "1 .2 .3"}, "a.txt, line 1: expected a class"),
        ({"a.jpg": None, "data.yaml": NAMES}, "no picture has a label file"),
        ({"a.jpg": None, "data.yaml": "nc: 2"}, "data.yaml: has no list of the classes"),
        ({"a.jpg": None, "c.json": coco(image_id=8)}, r"annotations\[0\]: the image_id 8"),
        ({"a.jpg": None, "c.json": coco({"width": 100, "height": 200})}, "labelled at 100x200"),
        ({"a.jpg": None, "c.json": json.dumps(coco())[:-9]}, "c.json: .*line 1"),
        (lanes({"path": "a.jpg", "lanes": LINE}), "lanes.jsonl, line 1: expected a list of lines"),
        (lanes({"path": "a.jpg", "lane_mask": "m.png"}), "line 1: there is no file 'm.png'"),
        (lanes({"path": "a.jpg"}, {"path": "a.jpg", "lanes": []}), "line 2: .* earlier line"),
        ({"a.jpg": None}, "labels no pictures"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, files, cause):
    write(tmp_path, files)
    with pytest.raises(InputError, match=cause):
        read_scenes(tmp_path)


def test_a_manifest_keeps_its_cells_and_tells_empty_from_unlabelled(tmp_path):
    images = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg"))
    manifest = f"path,group,has_boxes,note\n{tmp_path}/a.jpg,X,,wet\nb.jpg,x,TRUE\nc.jpg,y,0"
    boxes = "path,x0,y0,x1,y1,class,score\na.jpg,-5,10,60,150,bike,0.25"
    write(tmp_path, images | {"m.csv": manifest, "boxes.csv": boxes})
    a, b, c = read_scenes(tmp_path / "m.csv")
    assert rows_of(a.boxes) == [[0, 10, 60, 100, 0.25, ObjectClass.TWO_WHEELER]]
    assert (len(b.boxes), c.boxes, a.cells["note"]) == (0, None, "wet")
    assert a.group == b.group != c.group


def test_what_is_left_out_or_assumed_is_said(tmp_path, caplog):
    write(tmp_path, DARKNET | {"a.txt": YOLO_VAN + "0 .5 .5 .1 .1\n" * 2, "b.jpg": None})
    assert [len(scene.boxes) for scene in read_scenes(tmp_path)] == [1, 0]
    assert "'dog' (2)" in caplog.text
    assert "1 pictures have no label file" in caplog.text


def test_yolo_boxes_follow_a_phones_rotation(tmp_path):
    write(tmp_path, DARKNET)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200)).save(tmp_path / "a.jpg", exif=exif)
    (scene,) = read_scenes(tmp_path)
    assert (scene.image().size, rows_of(scene.boxes)) == ((200, 100), [pytest.approx(VAN)])


def test_lanes_come_from_either_format(tmp_path):
    shapes = [{"shape_type": kind, "points": LINE} for kind in ("linestrip", "rectangle")]
    write(tmp_path / "one", lanes({"path": "a.jpg", "lanes": [LINE, []], "lane_mask": "a.jpg"}))
    write(tmp_path / "other", {"a.jpg": None, "a.json": {"shapes": shapes}, "b.jpg": None})
    (one,), (other,) = read_scenes(tmp_path / "one"), read_scenes(tmp_path / "other")
    assert np.array(one.lanes).tolist() == np.array(other.lanes).tolist() == [LINE]
    assert (one.boxes, one.masks) == (None, {"lane_mask": one.path})


def test_class_names():
    names = ("Buses", "two-wheeler", "Pedestrian", "trafficLight-Red", "traffic sign", "cart")
    found = [kind and kind.text for kind in map(object_class, names)]
    assert found == ["bus", "two_wheeler", "person", "traffic_light", None, None]
    assert [object_class(text).text for text in ObjectClass.texts()] == list(ObjectClass.texts())


def test_copies_and_neighbours_share_a_group_across_an_exports_splits():
    def groups(names):
        return guess_groups([Path("set", name) for name in names], Path("set"))

    a, b, c, d = groups(
        ["train/x_1_jpg.rf.9f.jpg", "valid/x_2_jpg.rf.c3.jpg", "y1@0001.50s.jpg", "y2@0001.50s.jpg"]
    )
    assert (a, len({a, c, d})) == (b, 3)
    drive = groups([f"train/f{n}_png.rf.{copy}.jpg" for n in range(20) for copy in "ab"])
    assert [drive.count(group) for group in dict.fromkeys(drive)] == [8] * 5
    assert drive == sorted(drive)


JUNK = st.recursive(
    st.none() | st.floats() | st.integers(-5, 300) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("id"), inner),
    max_leaves=6,
)


@settings(max_examples=120)
@given(
    st.sampled_from(["bbox", "iscrowd", "score", "images", "categories", "lanes", "width"]), JUNK
)
def test_junk_is_read_soundly_or_refused(key, junk):
    stored = coco({key: junk}, **{key: junk}) | {key: junk}
    with TemporaryDirectory() as folder:
        write(Path(folder), lanes({"path": "a.jpg", key: junk}) | {"c.json": stored})
        try:
            (scene,) = read_scenes(Path(folder))
        except InputError:
            return
    assert np.isfinite(rows_of(scene.boxes)).all()
    assert (scene.boxes.sizes > 0).all()
