import numpy as np
import pytest

from road_context_ros.evaluation.metrics import class_scores, share_interval, wilson_interval


def test_wilson_interval_has_the_textbook_value():
    assert wilson_interval(81, 263) == pytest.approx([0.2553, 0.3662], abs=1e-4)


def test_errors_that_go_by_group_widen_the_interval():
    hits = np.repeat([1.0, 1, 1, 0], 100)
    together = share_interval(hits, np.repeat(list("abcd"), 100))
    apart = share_interval(hits, np.arange(400))
    assert together[0] < apart[0] - 0.2


def test_unknown_counts_as_wrong():
    shares = np.array([[0.9, 0.1], [0.9, 0.1], [0.2, 0.8], [0.6, 0.4]])
    known = np.array([True, False, True, True])
    scores = class_scores(["a", "b"], np.array([0, 0, 1, 1]), shares, known, list("wxyz"))
    assert scores["accuracy"] == 0.5
    assert scores["confusion"] == {
        "a": {"a": 1, "b": 0, "unknown": 1},
        "b": {"a": 1, "b": 1, "unknown": 0},
    }
