from functools import reduce
from operator import xor

import av
import numpy as np
import pytest

from road_context_ros.core.samples import Fix
from road_context_ros.core.streams import FRONT, GPS
from road_context_ros.io.gps_tracks import read_track
from road_context_ros.io.sources import ReadOptions, open_recording

NOON = 1_704_110_400


def nmea(*bodies):
    return "".join(f"${body}*{reduce(xor, body.encode()):02X}\r\n" for body in bodies)


def gpx(seconds):
    """Northwards at a thousandth of a degree a second, from 60 degrees at noon."""
    points = (
        f'<trkpt lat="{60 + s / 1000}" lon="10"><time>2024-01-01T13:00:{s:02}+01:00</time></trkpt>'
        for s in seconds
    )
    track = f"<trk><trkseg>{''.join(points)}</trkseg></trk>"
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{track}</gpx>'


def replay(folder, track, created=""):
    """The latitudes by second, and the notices, of a 4 s video with `track` beside it."""
    (folder / "clip[1].GPX").write_text(track)
    with av.open(str(folder / "clip[1].mp4"), "w") as video:
        video.metadata["creation_time"] = created
        stream = video.add_stream("libx264", 1, width=16, height=16)
        for _ in range(4):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        video.mux(stream.encode())
    recording = open_recording(folder / "clip[1].mp4", ReadOptions(wanted=[FRONT, GPS]))
    fixes = (record.content for record in recording.records())
    latitudes = {fix.time / 1e9: fix.latitude for fix in fixes if isinstance(fix, Fix)}
    return latitudes, " ".join(recording.notices)


@pytest.mark.parametrize("created", ["", "2024-01-01T14:00:00Z"])
def test_a_track_as_long_as_the_video_starts_with_it(tmp_path, created):
    latitudes, notices = replay(tmp_path, gpx([0, 4]), created)
    assert [latitudes[0], latitudes[3]] == pytest.approx([60, 60.003], abs=1e-7)
    assert "taken to start with the video" in notices


def test_a_longer_track_is_placed_by_the_creation_time(tmp_path):
    latitudes, _ = replay(tmp_path, gpx(range(60)), "2024-01-01T12:00:30Z")
    assert (latitudes[0], max(latitudes)) == pytest.approx((60.03, 4), abs=1e-7)


@pytest.mark.parametrize(
    ("track", "cause"),
    [(gpx(range(60)), "lasts 59 s"), (gpx([]), "no position"), (gpx([0])[:-9], "line 1")],
)
def test_an_unusable_track_is_named_and_the_video_plays(tmp_path, track, cause):
    latitudes, notices = replay(tmp_path, track)
    assert not latitudes
    assert "left out the GPS track clip[1].GPX" in notices
    assert cause in notices


def test_nmea_skips_damaged_sentences_and_keeps_the_time_without_a_fix(tmp_path):
    good = "GNRMC,120001.50,A,3330.000,S,07015.000,W,0,0,010124,,,A"
    damaged = nmea(good.replace("120001", "120002")).replace("3330", "4330")
    (tmp_path / "a.nmea").write_text(nmea("GPRMC,120000,V,,,,,,,010124,,,N", good) + damaged)
    void, point = read_track(tmp_path / "a.nmea")
    assert (void.time, point) == (NOON, (NOON + 1.5, -33.5, -70.25))


def test_gga_sentences_run_on_past_midnight(tmp_path):
    bodies = (
        f"GPGGA,{clock},6000.0,N,01000.0,E,1,08,1,0,M,0,M,," for clock in ("235959", "000001")
    )
    (tmp_path / "a.nmea").write_text(nmea(*bodies))
    assert np.diff([point.time for point in read_track(tmp_path / "a.nmea")]) == [2]
