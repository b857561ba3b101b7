import json
from html.parser import HTMLParser

import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, Road
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import FRONT, GPS
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import SerializedMessage, header_message, typestore

MONDAY = 1_705_305_600
ODD_NAME = "<b onclick='x'>tuesday"


def fix(stamp, latitude, longitude):
    types = typestore().types
    status = types["sensor_msgs/msg/NavSatStatus"](status=0, service=1)
    header, covariance = header_message(stamp, "gps"), np.zeros(9)
    return SerializedMessage.of(
        types[GPS.types[0]](header, status, latitude, longitude, 0.0, covariance, 0)
    )


@pytest.fixture(scope="module")
def drives(tmp_path_factory, road):
    """Two days up one street, 22 m a second. Its far half gets worse."""
    folder = tmp_path_factory.mktemp("drives")
    for day, (name, far_half) in enumerate({"monday": 2, ODD_NAME: 3}.items()):
        with bag_writer(folder / name) as write:
            for second, level in enumerate([1] * 6 + [far_half] * 6):
                stamp = (MONDAY + 86_400 * day + second) * SECOND
                image = CameraImage.of(road(Road.MAJOR, 3.0 * (second % 2), Level(level)))
                frame = Frame(stream=FRONT, stamp=stamp, image=image)
                write(GPS.topic, stamp, fix(stamp, 43 + 0.0002 * second, 141.35))
                write(f"{FRONT.topic}/compressed", stamp, write_sample(frame, compressed=True))
    return folder / ODD_NAME, folder / "monday"


def attributes_of(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda _, attributes: found.extend(attributes)
    parser.feed(page)
    return found


@pytest.mark.parametrize("how", [[], ["--jobs", "2"]])
def test_drives_become_one_map_and_a_failed_input_is_named(cli, drives, tmp_path, how):
    inputs = [*drives, tmp_path / "lost"]
    outcome = cli(
        "process", *inputs, "--map", tmp_path / "snow.html", "--set", "narrowing.smoothing=0", *how
    )
    assert outcome.code == 1
    assert {path.name for path in tmp_path.iterdir()} == {"snow.html", "snow.geojson"}
    far, near = json.loads((tmp_path / "snow.geojson").read_text())["features"]
    assert near["geometry"]["coordinates"][0] == [141.35, 43]
    told = [
        [segment["properties"][key] for key in ("level", "trend", "clear_order", "drive")]
        for segment in (far, near)
    ]
    assert told == [[3, "worse", 1, ODD_NAME], [1, "steady", None, ODD_NAME]]
    assert [visit["time"][:10] for visit in far["properties"]["history"]] == [
        "2024-01-16",
        "2024-01-15",
    ]
    page = (tmp_path / "snow.html").read_text()
    assert "Not on the map: lost" in page
    attributes = attributes_of(page)
    assert not {"onclick", "src"} & {name for name, _ in attributes}
    assert all(value.startswith(("#", "geo:")) for name, value in attributes if name == "href")


def test_a_drive_whose_other_outputs_are_done_is_still_mapped(cli, drives, tmp_path):
    common = ["process", *drives, "--tasks", "narrowing", "--csv", tmp_path / "tables"]
    assert cli(*common).code == cli(*common, "--map", tmp_path / "snow.geojson").code == 0
    features = json.loads((tmp_path / "snow.geojson").read_text())["features"]
    assert len(features[0]["properties"]["history"]) == 2


@pytest.mark.parametrize(
    ("name", "more", "complaint"),
    [
        ("snow.html", [], "NavSatFix"),
        ("snow.png", [], "must end in .html or .geojson"),
        ("snow.html", ["--tasks", "road_type"], "needs narrowing"),
        ("kept.html", [], "kept.geojson: already exists"),
    ],
)
def test_what_cannot_be_mapped_is_refused(cli, highway_video, tmp_path, name, more, complaint):
    (tmp_path / "kept.geojson").write_text("mine")
    outcome = cli("process", highway_video, "--map", tmp_path / name, *more)
    assert outcome.code == 1
    assert complaint in outcome.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
