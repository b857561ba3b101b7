"""Camera and radar together, with simulated images and scans."""

import json
from itertools import groupby

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Road
from road_context_ros.core.samples import Frame, Scan
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT, RADAR
from road_context_ros.io.radar_targets import RadarOptions, read_targets
from road_context_ros.registry import Configuration
from road_context_ros.road_type.radar_features import features
from road_context_ros.scenery.radar import simulate_scan

BOTH, CAMERA, RADAR_ALONE = ("camera", "radar"), ("camera",), ("radar",)
ROADS = [kind for kind in Road if kind]


@pytest.fixture
def drive(road):
    """Tells a story of (seconds, what the camera sees, what the radar hears) at 10 Hz."""

    def tell(*story, radar_clock=0, **values):
        runner, random = Configuration(values).runner("road_type"), np.random.default_rng(0)
        tenths = [(seen, heard) for seconds, seen, heard in story for _ in range(10 * seconds)]
        results = []
        for index, (seen, heard) in enumerate(tenths):
            now = 100 * SECOND + index * SECOND // 10
            results += runner.tick(now)
            if heard:
                columns = simulate_scan(heard, random, ideal=True)
                results += runner.feed(
                    Scan(stream=RADAR, stamp=now + radar_clock, columns=columns), now
                )
            if seen is not None:
                bgr = road(seen, index % 7) if seen else np.zeros((90, 160, 3), np.uint8)
                results += runner.feed(
                    Frame(stream=FRONT, stamp=now, image=CameraImage.of(bgr)), now
                )
        return results

    return tell


def runs(results, key):
    return [value for value, _ in groupby(getattr(result, key) for result in results)]


def test_it_answers_while_either_sensor_works(drive):
    on, off, black = Road.HIGHWAY, None, Road.UNKNOWN
    results = drive(
        (1, on, off), (2, on, on), (2, off, on), (2, on, off), (2, black, on), (2, off, off)
    )
    assert runs(results, "sensors") == [CAMERA, BOTH, RADAR_ALONE, BOTH, CAMERA, RADAR_ALONE, ()]
    assert runs(results, "road_type") == [Road.HIGHWAY, Road.UNKNOWN]
    assert results[-1].status is Status.STALE


@pytest.mark.parametrize("seen", ROADS)
@pytest.mark.parametrize("heard", ROADS)
def test_the_default_radar_never_overturns_a_clear_image(drive, seen, heard):
    results = [r for r in drive((2, seen, heard)) if r.sensors != RADAR_ALONE]
    assert (runs(results, "road_type"), runs(results, "sensors")) == ([seen], [BOTH])


def test_the_default_radar_alone_does_not_raise_the_advice(drive):
    results = drive((3, None, Road.HIGHWAY), (1, None, None))
    assert runs(results, "road_type")[-2:] == [Road.HIGHWAY, Road.UNKNOWN]
    assert runs(results, "advised_speed") == [13.9]


@pytest.mark.parametrize("offset", [-90 * SECOND, 10**6 * SECOND])
def test_a_radar_on_its_own_clock_is_fused(drive, offset):
    on = Road.HIGHWAY
    results = drive((1, on, None), (2, on, on), (3, None, on), (2, None, None), radar_clock=offset)
    assert runs(results, "sensors") == [CAMERA, BOTH, RADAR_ALONE, ()]
    assert [r.stamp for r in results] == sorted(r.stamp for r in results)


@given(st.integers(0, 999), st.sampled_from(ROADS))
def test_features_ignore_order_side_sign_and_strength(seed, kind):
    random = np.random.default_rng(seed)
    scan = simulate_scan(kind, random, ideal=True)
    order = random.permutation(len(scan["x"]))
    other = {"x": scan["x"][order], "y": -scan["y"][order], "vr": -scan["vr"][order]}
    first, second = (features(read_targets(columns, RadarOptions())) for columns in (scan, other))
    assert first == pytest.approx(second, abs=0.05)


def test_ego_speed_comes_from_the_static_returns():
    scan = simulate_scan(Road.HIGHWAY, np.random.default_rng(1), ideal=True)
    assert 30 * features(read_targets(scan, RadarOptions()))[1] == pytest.approx(29, abs=0.3)


@pytest.fixture
def paired_manifest(tmp_path, road):
    def write(image_of=lambda kind: kind):
        random, rows = np.random.default_rng(0), ["path,radar,label,group"]
        for index in range(60):
            kind, drive = ROADS[index % 3], index // 12
            cv2.imwrite(
                str(tmp_path / f"{index}.jpg"),
                road(image_of(kind), 9.0 * (index // 3), seed=drive),
            )
            scan = simulate_scan(kind, random, ideal=True)
            table, names = np.column_stack([*scan.values()]), ",".join(scan)
            np.savetxt(tmp_path / f"{index}.csv", table, "%.2f", ",", header=names, comments="")
            rows.append(f"{index}.jpg,{index}.csv,{kind.text},{drive}")
        (tmp_path / "manifest.csv").write_text("\n".join(rows))
        return tmp_path / "manifest.csv"

    return write


def test_a_users_own_radar_earns_its_weight(cli, paired_manifest, tmp_path):
    look_alike = paired_manifest(lambda kind: Road.MAJOR if kind is Road.HIGHWAY else kind)
    after = json.loads(cli("train", "road_type", look_alike, "--out", tmp_path / "model").out)[
        "after"
    ]
    assert after["both"]["accuracy"] > after["accuracy"] + 0.15


@pytest.mark.parametrize("family", ["nn", "svm"])
@pytest.mark.parametrize(
    ("source", "sensors"), [("image", CAMERA), ("radar", RADAR_ALONE), ("combined", BOTH)]
)
def test_each_paper_method_trains_and_runs(
    cli, paired_manifest, drive, tmp_path, family, source, sensors
):
    model = tmp_path / "model"
    flags = ("--out", model, "--method", f"{family}-{source}", "--epochs", 8)
    scores = json.loads(cli("train", "road_type", paired_manifest(), *flags).out)
    assert scores["samples"] == 12
    assert source == "radar" or scores["accuracy"] > 0.6
    results = drive(
        (3, Road.CITY, Road.CITY), **{"road_type.model": str(model), "road_type.smoothing": 0}
    )
    assert {result.sensors for result in results} - {()} == {sensors}
