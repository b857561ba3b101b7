from datetime import datetime, timedelta, timezone
from random import Random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import Notices
from road_context_ros.core.samples import Signal
from road_context_ros.core.stamps import SECOND
from road_context_ros.io.signal_logs import LogOptions, read_gate_signals, read_signal_log

ABSENT, CLEAR, OCCUPIED = Signal
NOON = 1_713_182_400 * SECOND
MINUTE = timedelta(minutes=1)
EVENTS = """DeviceId,TimeStamp,EventId,Parameter
7,2024-04-15 12:00:00.3,82,16
7,2024-04-15 12:00:00.4,1,2
7,2024-04-15 12:00:00.5,82,4
7,2024-04-15 12:00:01.0,81,16
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"

    def save(text):
        path.write_bytes(text.encode())
        return path

    return save


def contents(path, **options):
    return [
        (signals.time, signals.loop, signals.shield, signals.correlation, reference)
        for signals, reference in read_signal_log(path, LogOptions(**options))
    ]


@pytest.mark.parametrize(
    "text",
    [
        "frame,shield,loop,cor,reference\n5,1,0,0,0\n30,0,1,1,1\n",
        "Frame No.\tShield\tLoop\tCor\tBasic clf\tRef. pass\n5\t1\t0\t0\t1\t0\n30\t0\t1\t1\t0\t1",
        "\ufeffLane 3\r\n\r\nTime;LOOP;Shield;Correlation;Ref\r\n0,2;FALSE;TRUE;no;0\r\n;;;;\r\n"
        "1,2;True;off;1,0;yes\r\n",
        "time_ms,loop,shield,cor,coupler,reference\n200,0,1,0,,0\n1200,1.0,0.0,1,,1\n",
        "time,loop,shield,cor,ref\nms,on/off,on/off,-,\n200,0,1,0,0\n1200,1,0,1,1\nTotal,1,1,1,1\n",
        "time,loop,shield,cor,ref\n-,-,-,-,-\n0.2,0,1,0,0\n1.2,1,0,1,1\n",
        "Time [us],loop,shield,cor,ref\n200000,0,1,0,0\n1200000,1,0,1,1\n",
        "time,loop,shield,cor,reference\n00:00:00.2,0,1,0,0\n0:00:01.200,1,0,1,1\n",
    ],
)
def test_spellings_of_one_log(saved, text):
    assert contents(saved(text)) == [
        (SECOND // 5, CLEAR, OCCUPIED, CLEAR, False),
        (SECOND * 6 // 5, OCCUPIED, CLEAR, OCCUPIED, True),
    ]


@pytest.mark.parametrize(
    "moment",
    [
        "2024-04-15 12:00:00.3",
        "2024-04-15T14:00:00.300+02:00",
        "2024/04/15 12:00:00.3",
        "15.04.2024 12:00:00,3",
        "4/15/2024 12:00:00.3 PM",
        "15 Apr 2024 12:00:00.3Z",
        "1713182400.3",
        "4/15/2024 12:0:0.30",
        "2024-04-15 14:00:00.3 UTC+2",
        "2024-04-15 14:00:00.3 CEST",
        "2024-04-15 14:00:00.3 +0200 CEST",
        "2024-04-15 8:00:00.3 a.m. EDT",
        "2024-04-15 17:30:00.3+05:30",
        "2024-04-15 08:30:00.3\N{MINUS SIGN}03:30",
        "2024-04-15 07:00:00.3 America/Chicago",
        "2024-04-15T14:00:00.3+02:00[Europe/Berlin]",
        "Mon Apr 15 2024 14:00:00.3 GMT+0200 (Central European Summer Time)",
        "Mon Apr 15 13:00:00.3 BST 2024",
    ],
)
def test_spellings_of_one_moment(saved, moment):
    [row] = contents(saved(f"timestamp;loop\n{moment};1\n"))
    assert row == (NOON + 300_000_000, OCCUPIED, ABSENT, ABSENT, None)


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("Timestamp (UTC+2),loop\n2024-04-15 14:00:00,1", ""),
        ("time_utc,loop\n2024-04-15 12:00:00,1", "Asia/Tokyo"),
        ("time,loop\nUTC-5,\n2024-04-15 07:00:00,1", ""),
        ("date,time,tz,loop\n2024-04-15,14:00:00,Europe/Paris,1", ""),
        ("local time,loop\n2024-04-15 14:00:00,1", "Europe/Berlin"),
        ("time,loop\n2024-04-15 20:00:00 CST,1", "Asia/Shanghai"),
        ("time,loop\n2024-04-14 24:00:00-12:00,1", ""),
    ],
)
def test_a_zone_holds_wherever_it_is_named(saved, text, zone):
    assert contents(saved(text), time_zone=zone)[0][0] == NOON


def test_times_of_day_run_on_over_midnight(saved):
    rows = contents(saved("time,loop\n23:59:58.5,1\n00:00:01.0,0\n23:00:00,1\n0:10:00,0\n"))
    assert [row[0] / SECOND for row in rows] == [86_398.5, 86_401, 169_200, 173_400]
    rows = contents(saved("time,loop\n01:59:59+02:00,1\n02:59:59+02:00,0\n02:00:01+01:00,1\n"))
    assert [row[0] / SECOND for row in rows] == [86_399, 89_999, 90_001]


def test_the_hour_that_ends_summer_time_is_kept_apart_or_refused(saved):
    utc = [
        datetime(2024, 10, 26, 23, 30, tzinfo=timezone.utc) + n * MINUTE for n in range(0, 180, 3)
    ]
    lines = [f"{t.astimezone(ZoneInfo('Europe/Berlin')):%F %T},{t.minute % 2}" for t in utc]
    for rows in (lines, lines[::-1]):
        path = saved("\n".join(["time,loop", *rows]))
        read = contents(path, time_zone="Europe/Berlin")
        assert [row[0] / SECOND for row in read] == [t.timestamp() for t in utc]
        with pytest.raises(InputError, match=r"end of summer time.*passage\.time_zone"):
            contents(path)
    with pytest.raises(InputError, match="comes twice"):
        contents(saved("\n".join(["time,loop", *sorted(lines)])), time_zone="Europe/Berlin")


def test_options_settle_dates_and_frame_rates(saved):
    path = saved("date,time,loop\n04/05/2024,12:00:00,1\n")
    assert contents(path, log_dates="day_first")[0][0] == NOON + 19 * 86_400 * SECOND
    assert contents(path, log_dates="month_first")[0][0] == NOON - 10 * 86_400 * SECOND
    assert contents(saved("frame,loop\n30,1\n"), log_frame_rate=10)[0][0] == 3 * SECOND


def test_a_misspelt_sensor_is_not_dropped_in_silence(saved, caplog):
    assert contents(saved("frame,loop,sheild\n0,1,1\n"))[0][2] == ABSENT
    assert "not read: sheild" in caplog.text


def test_every_unread_column_is_named(saved):
    notices = Notices()
    list(read_signal_log(saved("time,loop,shield,cor,Speed,note\n0,1,1,1,3,\n"), notices=notices))
    assert list(notices) == ["columns not read: speed, note"]


def events_of(path):
    signals = read_gate_signals(path)
    return sorted((each.lane, round((each.time - NOON) / SECOND, 1), each.loop) for each in signals)


ARRANGEMENTS = {
    "by time": lambda rows: rows,
    "newest first": lambda rows: rows[::-1],
    "by device and channel": lambda rows: sorted(rows, key=lambda row: (row[0], row[3])),
    "by event": lambda rows: sorted(rows, key=lambda row: row[2]),
    "later file first": lambda rows: rows[100:] + rows[:100],
    "exports that overlap": lambda rows: rows[:120] + rows[80:],
    "shuffled": lambda rows: Random(0).sample(rows, len(rows)),
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize(
    "header",
    ["Location Id,Timestamp,Event Code,Event Parameter", "SignalID,EventTime,EventTypeID,Param"],
)
def test_any_export_keeps_each_device_and_channel_apart(saved, header, arrangement):
    rows = [
        (device, round(3 * n + after + channel / 10, 1), code, channel)
        for n in range(19)
        for after, code in ((0.2, 82), (1.1, 81))
        for channel in (2, 5)
        for device in ("A", "B")
    ]
    lines = (f"{d},4/15/2024 12:00:{t},{e},{c}" for d, t, e, c in ARRANGEMENTS[arrangement](rows))
    path = saved("\n".join([header, *lines]))
    assert events_of(path) == sorted((f"{d}/{c}", t, e - 80) for d, t, e, c in rows)


@pytest.mark.parametrize("column", ["lane", "Lane No.", "gate", "device", "booth_id", "channel"])
def test_the_lanes_of_a_sensor_log_are_kept_apart(saved, column):
    path = saved(f"time,{column},loop,cor\n0,1,1,\n2,1,0,\n1,2,1,1\n3,2,0,0\n")
    lanes = [(each.lane, each.correlation) for each in read_gate_signals(path)]
    assert lanes == [("1", ABSENT), ("2", OCCUPIED), ("1", ABSENT), ("2", CLEAR)]
    assert len(contents(path, log_lane="2")) == 2
    with pytest.raises(InputError, match="log_lane to one of 1, 2"):
        list(read_gate_signals(path, one_lane=True))


def test_a_barriers_state_or_a_spelling_makes_no_second_lane(saved):
    path = saved("time,lane,gate,loop\n0,North,closed,1\n2,north,open,0\n")
    assert [each.lane for each in read_gate_signals(path)] == ["North", "North"]


@pytest.mark.parametrize(
    ("codes", "count"),
    [
        ([82] * 40, 40),
        ([81] * 40, 40),
        ([82, 82], 2),
        ([82, 81] * 5 + [82] * 10, 15),
        ([82, 81, 82, 82, 81, 81], 2),
    ],
)
def test_events_without_their_pairs_are_vehicles(saved, cli, codes, count):
    lines = (f"{1.5 * n + 1},2,{code}" for n, code in enumerate(codes))
    outcome = cli("process", saved("\n".join(["time,channel,event", *lines])), "--json")
    assert len(outcome.lines) == count


def test_each_channel_of_an_event_log_is_a_lane(saved):
    def events(**options):
        signals = read_gate_signals(saved(EVENTS), LogOptions(**options))
        return [(each.lane, (each.time - NOON) / SECOND, each.loop) for each in signals]

    assert events() == [("16", 0.3, OCCUPIED), ("4", 0.5, OCCUPIED), ("16", 1.0, CLEAR)]
    assert events(log_channel=4) == [("4", 0.5, OCCUPIED)]
    with pytest.raises(InputError, match="no channel 5, only 4, 16"):
        events(log_channel=5)
    with pytest.raises(InputError, match="several channels"):
        list(read_gate_signals(saved(EVENTS), one_lane=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header line with frame or time"),
        ("frame,speed\n1,2\n", "no header line"),
        ("frame,loop\n", "no rows"),
        ("frame,loop\n1,\n", "no values"),
        ("frame,loop\n1,2\n", "line 2: loop is '2'"),
        ("frame,loop,cor\n1,1,0\n2,,1\n", "line 3: loop is ''"),
        ("frame,loop\n9,1\n3,0\n", "line 3: frame goes back"),
        ("frame,loop\n1.200,1\n", "not a plain whole number"),
        ("frame,loop\n-1,1\n", "outside 0 to"),
        ("time,loop\nnan,1\n", "outside 0 to"),
        ("time,loop\n1713182400300,1\n", "time_ms"),
        ("time,loop\n01/02/2024 12:00:00,1\n", "ambiguous"),
        ("time,loop\n2024-04-15 12:00,1\n", "lacks hours, minutes or seconds"),
        ("time,loop\n2024-13-45 12:00:00,1\n", "not a date"),
        ("time,loop\n45397.5,1\n45397.50001,0\n45397.50004,1\n", "spreadsheet"),
        ("time,channel,event\n1,2,43\n", "no detector events"),
        ("time,channel,event\n1,2.5,82\n", "channel 2.5"),
        ("time,loop\n0,0\n5,1\n9,0\n1,0\n4,1\n12,0\n", "line 5: time goes back.*column `lane`"),
        ("time,lane,loop\n0,A,0\n5,,1\n", "line 3: fill in lane"),
        ("time,loop\n2024-04-15 12:00:00 CST,1\n", "'CST' is unknown or names several"),
        ("time,loop\n2024-04-15 12:00:00 XYZ,1\n", "'XYZ' is unknown"),
        ("time,loop\nticks,0/1\n3,1\n", "time is in 'ticks'"),
    ],
)
def test_a_bad_log_names_its_file_and_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=rf"log\.csv.*{cause}"):
        contents(saved(text))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.integers(0, 10**9), st.booleans()), min_size=1).map(sorted),
    st.sampled_from(",;\t"),
    st.sampled_from([("0", "1"), ("FALSE", "TRUE"), (" off", " On ")]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_log_reads_back(saved, rows, separator, words, newline):
    lines = [("Frame", "Loop"), *((str(frame), words[loop]) for frame, loop in rows)]
    read = contents(saved(newline.join(map(separator.join, lines))))
    assert [row[:2] for row in read] == [(frame * SECOND // 25, CLEAR + on) for frame, on in rows]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["frame,loop", "time,loop", "time,channel,event"]),
    st.text("0182:-./,e T\n", max_size=40),
)
def test_any_text_is_read_in_order_or_refused(saved, header, body):
    try:
        stamps = [row[0] for row in contents(saved(f"{header}\n{body}"))]
    except InputError:
        return
    assert stamps
    assert stamps == sorted(stamps)
