"""Each default model's score on real frames, which no model of the drawings alone could reach.

The floors are just under the scores measured, which the comments give. The subsets are small, so
these are guards and not figures to quote.
"""

import csv
import json
from random import Random

import pytest

SCENE = ("path", "group", "has_boxes")


@pytest.fixture
def evaluate(cli, real_data, tmp_path):
    """Scores a seeded sample of a manifest's rows, or of those that `keep` gives."""

    def run(task, manifest, count, keep=list, columns=("path", "label", "group")):
        source = real_data / manifest
        for entry in source.parent.iterdir():
            (tmp_path / entry.name).symlink_to(entry)
        with source.open(newline="") as file:
            rows = Random(0).sample(keep(csv.DictReader(file)), count)
        with (tmp_path / "subset.csv").open("x", newline="") as file:
            table = csv.DictWriter(file, columns, extrasaction="ignore")
            table.writeheader()
            table.writerows(rows)
        outcome = cli("evaluate", task, tmp_path / "subset.csv")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return run


def starting(column, *prefixes):
    return lambda rows: [row for row in rows if row[column].startswith(prefixes)]


def test_road_type_on_the_held_out_drive(evaluate):
    held_out = starting("group", "gtsdb_november")
    scores = evaluate("road_type", "road_type/manifest.csv", 80, held_out)
    assert scores["accuracy"] >= 0.96  # 0.988
    assert scores["log_loss"] <= 0.08  # 0.034


def test_road_type_by_radar_on_scans_that_it_learned_from(cli, real_data):
    """There are no others. The likeliest class is scored, as radar alone may decline to answer."""
    with (real_data / "radar/manifest.csv").open(newline="") as file:
        rows = starting("group", "astyx")(csv.DictReader(file))
    lines = cli("predict", "road_type", *(real_data / "radar" / row["radar"] for row in rows)).lines
    guesses = [max(line["probabilities"], key=line["probabilities"].get) for line in lines]
    right = sum(guess == row["label"] for guess, row in zip(guesses, rows, strict=True))
    assert right / len(rows) >= 0.96  # 0.982


def test_vehicles_on_bdd100k(evaluate):
    """The cards do not say which 150 of these 642 frames were held out, so most were learned."""
    scores = evaluate("vehicles", "scenes/frames.csv", 60, starting("path", "bdd/"), SCENE)
    assert scores["ap50"] >= 0.69  # 0.709
    assert scores["precision"] >= 0.79  # 0.818
    assert scores["recall"] >= 0.60  # 0.619
    assert scores["classes"]["person"]["ap50"] >= 0.41  # 0.455


def test_lane_on_the_held_out_frames(evaluate):
    def held_out(rows):
        rows = list(rows)
        return starting("path", "culane/")(rows)[73:] + starting("path", "tusimple/")(rows)

    scores = evaluate("lane", "scenes/frames.csv", 79, held_out, SCENE)
    assert scores["edges_found"] >= 0.74  # 0.772
    assert scores["false_edges"] <= 0.19  # 0.153


def test_narrowing_on_stills_that_it_learned_from(evaluate):
    """There are no other labelled winter stills, so this score flatters the model."""
    scores = evaluate("narrowing", "narrowing/manifest.csv", 70)
    assert scores["accuracy"] >= 0.89  # 0.929
    assert scores["balanced_accuracy"] >= 0.88  # 0.950; one still at level 3 is 0.056
    assert scores["log_loss"] <= 0.29  # 0.255


def test_driver_on_unseen_drivers(evaluate):
    unseen = starting("group", "p012", "p026", "p049", "p064")
    scores = evaluate("driver", "driver/manifest.csv", 100, unseen)
    assert scores["accuracy"] >= 0.91  # 0.94
    assert scores["log_loss"] <= 0.24  # 0.190


def test_passage_on_unseen_logs_of_another_simulator(evaluate):
    """Logs 1000 to 1999. No real logs have true counts."""
    scores = evaluate("passage", "passage/toll_plaza/manifest.csv", 150, starting("path", "1"))
    assert scores["pq"] >= 0.945  # 0.955
