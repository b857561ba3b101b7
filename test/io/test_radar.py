from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import POINT_CLOUD, RADAR
from road_context_ros.io.messages.radar import DATATYPES, cloud_message
from road_context_ros.io.messages.samples import read_sample
from road_context_ros.io.messages.serialization import (
    SerializedMessage,
    build,
    header_message,
    typestore,
)
from road_context_ros.io.radar_targets import RadarOptions, read_target_list, read_targets
from road_context_ros.io.sources import ReadOptions, open_recording

HEADER = header_message(5, "radar")
PLACE = {"x": [30, 4], "y": [-40, 3]}
SPEED, STRENGTH = [-6, -5], [12, -3]
EXPECTED = np.array([[4, 30], [3, -40], [-5, -6], [-3, 12]])
CODES = {kind: code for code, kind in DATATYPES.items()}


def cloud(columns, kinds=(), order="<", height=1):
    """With a gap after each field and each row, as some drivers leave."""
    formats = [dict(kinds).get(name, "f4") for name in columns]
    offsets = [9 * index for index in range(len(columns))]
    layout = {"names": [*columns], "formats": [order + f for f in formats], "offsets": offsets}
    points = np.array([*zip(*columns.values(), strict=True)], np.dtype(layout))
    rows = np.pad(points.view(np.uint8).reshape(height, -1), ((0, 0), (0, 5)))
    fields = [
        build("sensor_msgs/msg/PointField", name=n, offset=o, datatype=CODES[f], count=1)
        for n, o, f in zip(columns, offsets, formats, strict=True)
    ]
    shape = {"height": height, "width": len(points) // height, "is_bigendian": order == ">"}
    steps = {"point_step": points.itemsize, "row_step": rows.shape[1], "is_dense": False}
    return build(POINT_CLOUD, header=HEADER, fields=fields, data=rows.ravel(), **shape, **steps)


def targets(message, **options):
    columns = read_sample(RADAR, SerializedMessage.of(message)).columns
    return np.array(read_targets(columns, RadarOptions(**options)))


@pytest.mark.parametrize(("order", "height"), [("<", 1), (">", 2)])
@pytest.mark.parametrize(
    ("columns", "kinds"),
    [
        pytest.param({"range_rate": SPEED, "rcs": STRENGTH}, {"rcs": "i1"}, id="ARS548"),
        pytest.param(
            {"radial_speed": SPEED, "power": [1, 1], "rcs": STRENGTH}, {}, id="smartmicro"
        ),
        pytest.param({"intensity": STRENGTH, "velocity": SPEED}, {}, id="TI"),
        pytest.param({"v_doppler_mps": SPEED, "snr_db": STRENGTH}, {"x": "f8"}, id="TI, newer"),
        pytest.param(
            {"RCS": STRENGTH, "vx": [-10, -4], "vy": [0, -3], "vx_comp": [9, 9]}, {}, id="nuScenes"
        ),
    ],
)
def test_every_driver_gives_the_same_targets(columns, kinds, order, height):
    assert targets(cloud(PLACE | columns, kinds, order, height)) == pytest.approx(EXPECTED)


def test_a_named_field_wins_over_a_guess():
    message = cloud(PLACE | {"intensity": SPEED, "velocity": [0, 0]})
    *_, speed, strength = targets(message, radar_fields="speed=intensity")
    assert (speed.tolist(), np.isnan(strength).all()) == ([-5, -6], True)
    with pytest.raises(InputError, match="no field doppler; it has x, y, intensity, velocity"):
        targets(message, radar_fields="speed=doppler")
    with pytest.raises(InputError, match="not 'colour'"):
        RadarOptions(radar_fields="colour=x")


def test_a_turned_radar():
    assert targets(cloud({"x": [0], "y": [9]}), radar_yaw=-np.pi / 2)[:2, 0] == pytest.approx(
        [9, 0]
    )


def test_empty_scans_and_holes():
    assert targets(cloud_message(HEADER, {})).shape == (4, 0)
    assert targets(cloud({"x": [np.nan], "y": [np.nan], "rcs": [np.nan]})).shape == (4, 0)
    assert targets(cloud({"x": [np.inf, 5, 0], "y": [0, 1, 0]}))[0].tolist() == [5]


def test_a_scan_past_the_limit_is_refused():
    with pytest.raises(InputError, match="over the limit"):
        targets(replace(cloud(PLACE), width=10**9))


@given(*[st.integers(0, 40)] * 4)
def test_any_layout_is_read_or_refused(width, height, point_step, row_step):
    shape = {"width": width, "height": height, "point_step": point_step, "row_step": row_step}
    try:
        found = targets(replace(cloud(PLACE), **shape))
    except InputError:
        return
    assert np.isfinite(found[:2]).all()


def test_a_target_list_from_a_spreadsheet(tmp_path):
    (tmp_path / "scan.csv").write_text("X;Y;vr;rcs;mag\n30,0;-40;-6;;12\n4;3;-5,0;;-3\n")
    assert np.array(read_target_list(tmp_path / "scan.csv")) == pytest.approx(EXPECTED)


def radar_msgs_message(kind):
    """The fields that we read, in a definition that only the bag knows."""
    inner, plural, fields = {
        "RadarScan": (
            "RadarReturn",
            "returns",
            "float32 range\nfloat32 azimuth\nfloat32 elevation\n"
            "float32 doppler_velocity\nfloat32 amplitude",
        ),
        "RadarTracks": (
            "RadarTrack",
            "tracks",
            "geometry_msgs/Point position\ngeometry_msgs/Vector3 velocity\n"
            "geometry_msgs/Vector3 size",
        ),
    }[kind]
    text = (
        f"std_msgs/Header header\n{inner}[] {plural}\n{'=' * 80}\nMSG: radar_msgs/{inner}\n{fields}"
    )
    store = typestore(f"radar_msgs/msg/{kind}", text)
    point, vector = (store.types[f"geometry_msgs/msg/{name}"] for name in ("Point", "Vector3"))
    values = (
        (5, np.arctan2(3, 4), 0, -5, 1)
        if kind == "RadarScan"
        else (point(5.6, 4.2, 0), vector(-4, -3, 0), vector(4, 2, 1))
    )
    item = store.types[f"radar_msgs/msg/{inner}"](*values)
    return store, store.types[f"radar_msgs/msg/{kind}"](HEADER, [item])


@pytest.mark.parametrize("plugin", StoragePlugin)
@pytest.mark.parametrize("kind", ["RadarScan", "RadarTracks"])
def test_radar_msgs_that_a_bag_defines(tmp_path, kind, plugin):
    store, message = radar_msgs_message(kind)
    with Writer(tmp_path / "bag", version=8, storage_plugin=plugin) as writer:
        link = writer.add_connection("/objects", message.__msgtype__, typestore=store)
        writer.write(link, 5, store.serialize_cdr(message, message.__msgtype__))
    (record,) = open_recording(tmp_path / "bag", ReadOptions(wanted=[RADAR])).records()
    assert targets(record.serialized().parse())[:3, 0] == pytest.approx([4, 3, -5])


def test_a_lidar_is_not_taken_for_a_radar(tmp_path):
    with Writer(tmp_path / "bag", version=8) as writer:
        link = writer.add_connection("/velodyne_points", POINT_CLOUD, typestore=typestore())
        writer.write(link, 5, SerializedMessage.of(cloud(PLACE)).data)
    with pytest.raises(InputError, match="it holds /velodyne_points"):
        open_recording(tmp_path / "bag", ReadOptions(wanted=[RADAR]))


def test_sensor_msgs_py_agrees():
    theirs = pytest.importorskip("sensor_msgs_py.point_cloud2")
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import PointCloud2

    serialized = SerializedMessage.of(
        cloud(PLACE | {"range_rate": SPEED, "rcs": STRENGTH}, {"rcs": "i1"})
    )
    points = theirs.read_points(deserialize_message(bytes(serialized.data), PointCloud2))
    for name, values in read_sample(RADAR, serialized).columns.items():
        assert values.tolist() == points[name].tolist()


def test_the_real_ti_bag(real_data, cli):
    lines = cli("process", real_data / "bags/ros1_ti_mmwave_radar_pointcloud.bag", "--json").lines
    assert ["radar"] in [line["sensors"] for line in lines]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("range,azimuth\n2,0.5235988", ""),
        ("Range (m);Azimuth (deg)\n2;30", ""),
        ("range,azimuth\ncm,°\n200,30", ""),
        ("r,angle\n2,30", "range=r,azimuth_deg=angle"),
    ],
)
def test_a_list_may_be_polar(tmp_path, text, fields):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    targets = read_target_list(tmp_path / "a.csv", RadarOptions(radar_fields=fields))
    assert (*targets.x, *targets.y) == pytest.approx((3**0.5, 1))


def test_degrees_are_not_taken_for_radians(tmp_path):
    (tmp_path / "a.csv").write_text("range,azimuth\n2,30")
    with pytest.raises(InputError, match="not in radians"):
        read_target_list(tmp_path / "a.csv")
