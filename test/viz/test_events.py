import math
from dataclasses import replace

from road_context_ros.core.results import CollisionWarning, DriverAttention, Lane, Side
from road_context_ros.core.status import Status
from road_context_ros.viz.events import EventLog


def told(results):
    event_log = EventLog()
    return [" ".join(line.split()) for result in results for line in event_log.tell(result)]


def test_an_empty_path_is_never_called_clear():
    (line,) = told([CollisionWarning(stamp=0, status=Status.OK)])
    assert line == "0.0 s Collision Nothing seen ahead (no road user is seen in our path)"


def test_a_flicker_is_no_news_and_a_lasting_change_is(made):
    def lane(tenth):
        if tenth in (5, 6, 12) or tenth >= 20:
            return Lane(stamp=tenth * 10**8, status=Status.UNCERTAIN)
        return made.lane(tenth / 10, offset=-0.3 - tenth / 100, steering_angle=0.02)

    assert told(map(lane, range(40))) == [
        "0.0 s Lane In lane (offset ~0.3 m right, steering 1.1 deg left)",
        "2.0 s Lane No lane (no edge is seen)",
    ]


def test_an_incident_is_told_at_once_and_again_only_after_a_pause(made):
    lanes = [made.lane(tenth / 10) for tenth in range(80)]
    for tenth in (10, 11, 14, 60):
        lanes[tenth] = replace(lanes[tenth], lane_change=Side.RIGHT)
    assert told(lanes)[1:] == [f"{t}.0 s Lane Lane change right (offset ~0.0 m)" for t in (1, 6)]


def test_a_blink_or_a_face_that_is_lost_for_a_frame_is_no_news():
    def attention(tenth):
        status = Status.UNCERTAIN if tenth % 7 == 3 else Status.OK
        closed = float(tenth == 5 or tenth >= 20)
        angle = math.radians(tenth)
        return DriverAttention(
            stamp=tenth * 10**8, status=status, eyes_closed=closed, angle_from_usual=angle
        )

    lines = told(map(attention, range(31)))
    assert [line.partition(" (")[0] for line in lines] == [
        "0.0 s Attention Eyes open",
        "2.0 s Attention Eyes closed",
    ]
