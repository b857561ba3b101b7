import json
import tracemalloc

import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Activity, Road
from road_context_ros.datasets.manifests import read_manifest

FRONT, CABIN = "camera/front/image_raw", "camera/cabin/image_raw"
ROADS = Road.texts()


def grey(level):
    return np.full((8, 8, 3), level, np.uint8)


@pytest.fixture
def read(tmp_path, camera_bag):
    """Reads ranges over 10 s whose front brightness is ten times the time."""
    front = [(FRONT, n / 10, grey(n)) for n in range(100)]
    camera_bag("bag", [*front, (CABIN, 0, grey(200)), ("rear", 0, grey(222))])

    def read(text, labels=ROADS):
        (tmp_path / "ranges.csv").write_text(text)
        return read_manifest(tmp_path / "ranges.csv", labels)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,start,end,label\nbag,1,2,city\nbag,8.5,9.5,major\n",
        "Label;Path;Start;End\nMajor;bag/;0:08,5;0:00:09,5\nCity;bag;0:01;2\n",
        "path,start,end,label\nbag,1700000001,1700000002,city\nbag,8.5,9.5,major",
    ],
)
def test_a_range_gives_two_frames_a_second(read, text):
    found = [(e.label, e.time, e.image().bgr.mean()) for e in read(text)]
    assert found == [("city", 1, 10), ("city", 1.5, 15), ("major", 8.5, 85), ("major", 9, 90)]


def test_the_camera_is_the_tasks_unless_a_topic_is_named(read):
    (cabin,) = read("path,start,end,label\nbag,0,1,safe", Activity.texts())
    (rear,) = read("path,start,end,label,topic\nbag,0,1,city,/rear")
    assert (cabin.image().bgr.mean(), rear.image().bgr.mean()) == (200, 222)


def test_a_cabin_is_not_taken_for_the_road(read, camera_bag):
    camera_bag("inside", [("cabin_cam", 0, grey(1))])
    with pytest.raises(InputError, match=r"line 2: .* no front camera .* a topic column"):
        read("path,start,end,label\ninside,0,1,city")


def test_a_lone_recording_is_divided_but_a_stated_group_never_is(read):
    assert len({e.group for e in read("path,start,end,label\nbag,0,10,city")}) == 5
    assert {e.group for e in read("path,start,end,label,group\nbag,0,10,city,a")} == {"a"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("bag,5,5,city", "line 2: 5 s to 5 s is no range"),
        ("bag,nan,5,city", "line 2: nan s to 5 s is no range"),
        ("bag,5,,city", "line 2: the range has no end"),
        ("bag,soon,5,city", "line 2: start 'soon' is not a number"),
        ("bag,0,5,city\nbag,4,6,major", "line 3: the range overlaps that of line 2"),
        ("bag,0:00,00:05:00,city", "line 2: 0 s to 300 s is past the last frame, at 9.9 s"),
        ("bag,1.01,1.02,city", "line 2: no usable frame"),
        ("bag,,,city", "line 2: bag is a recording, so it needs the columns start and end"),
        ("gone,0,1,city", "line 2: there is no file 'gone'"),
    ],
)
def test_a_mistake_is_located(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(f"path,start,end,label\n{rows}")


def test_frames_are_not_held_in_memory(tmp_path, camera_bag):
    noise = np.random.default_rng(0).integers(256, size=(120, 160, 3), dtype=np.uint8)
    camera_bag("long", [(FRONT, n, noise) for n in range(600)])
    (tmp_path / "one.csv").write_text("path,start,end,label\nlong,0,600,city")
    rows = "".join(f"long,{n},{n + 50},city\n" for n in range(0, 600, 50))
    (tmp_path / "many.csv").write_text(f"path,start,end,label\n{rows}")
    assert len(read_manifest(tmp_path / "one.csv", ROADS)) == 100
    tracemalloc.start()
    examples = read_manifest(tmp_path / "many.csv", ROADS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(examples) == 600
    assert peak < 600 * noise.nbytes / 5


def test_a_video_is_evaluated_by_ranges(cli, highway_video, tmp_path):
    (tmp_path / "r.csv").write_text(f"path,start,end,label\n{highway_video},0,2,highway")
    scores = json.loads(cli("evaluate", "road_type", tmp_path / "r.csv").out)
    assert sum(scores["confusion"]["highway"].values()) == 4
    assert "time ranges label pictures" in cli("evaluate", "passage", tmp_path / "r.csv").err
