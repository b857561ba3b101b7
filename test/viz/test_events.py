import math
from dataclasses import replace

import pytest

from road_context_ros.core.results import Alert, Lane, Side
from road_context_ros.core.status import Status
from road_context_ros.viz.events import EventLog
from road_context_ros.viz.hazards import leader, urgency


def told(results):
    event_log = EventLog()
    return [" ".join(line.split()) for result in results for line in event_log.tell(result)]


def test_our_path_bends_with_the_lane(made):
    straight_on, round_the_bend = made.car(30), made.car(35, 3.0, number=2)
    traffic = made.traffic(made.car(8, -3.0), round_the_bend, straight_on)
    assert leader(traffic, None) is straight_on
    assert leader(traffic, made.lane(curvature=0.005)) is round_the_bend


def test_without_a_lane_a_far_vehicle_is_not_taken_to_be_in_our_path(made):
    traffic = made.traffic(made.car(70))
    assert (leader(traffic, None), leader(traffic, made.lane())) == (None, traffic.vehicles[0])


@pytest.mark.parametrize(
    ("distance", "closing", "alert"),
    [
        (20, 5, Alert.NONE),
        (20, 8, Alert.WARNING),
        (20, 15, Alert.CRITICAL),
        (1, 0.8, Alert.NONE),
        (5, math.nan, Alert.NONE),
    ],
)
def test_urgency_follows_the_time_to_collision(made, distance, closing, alert):
    assert urgency(made.car(distance, closing=closing)) is alert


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
