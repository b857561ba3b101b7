import numpy as np
import pytest

from road_context_ros.driver.train import label_propagation
from road_context_ros.driver.train.label_propagation import LabelPropagation

CLASSES, FRAMES = 10, 20


def filmed(random, truth, drivers):
    """Noisy frames, which differ most by driver and then by activity."""
    looks = random.integers(160, size=(drivers.max() + 1, 30, 40, 3))
    postures = random.integers(60, size=(drivers.max() + 1, CLASSES, 30, 40, 3))
    grain = random.integers(10, size=(len(truth), 30, 40, 3))
    return list((looks[drivers] + postures[drivers, truth] + grain).astype(np.uint8))


def guessing(classes):
    return np.eye(CLASSES)[classes] * 0.8 + 0.02


@pytest.fixture
def acted(monkeypatch):
    """Three drivers, who each show every activity for as long."""
    monkeypatch.setattr(label_propagation, "FRAMES_PER_DRIVER", CLASSES * FRAMES)
    rows = np.arange(3 * CLASSES * FRAMES)
    return rows % CLASSES, rows // (CLASSES * FRAMES)


@pytest.mark.parametrize("seed", range(3))
def test_look_alikes_outvote_scattered_wrong_guesses(acted, seed):
    (truth, drivers), random = acted, np.random.default_rng(seed)
    guesses = np.where(random.random(len(truth)) < 0.2, (truth + 1) % CLASSES, truth)
    kept, labels = LabelPropagation(filmed(random, truth, drivers)).pseudo_labels(guessing(guesses))
    assert (guesses[kept] != truth[kept]).any()
    assert (labels.argmax(axis=1) == truth[kept]).all()
    np.testing.assert_allclose(labels.sum(axis=1), 1)


def test_a_mistake_on_a_whole_clip_is_mended_by_what_its_driver_lacks(acted):
    truth, drivers = acted
    guesses = guessing(truth)
    # The two mistakes cancel in the totals.
    guesses[(drivers == 0) & (truth == 9)] = guessing([0, 0, 9]).mean(axis=0)
    guesses[(drivers == 1) & (truth == 0)] = guessing([9, 9, 0]).mean(axis=0)
    images = filmed(np.random.default_rng(0), truth, drivers)
    kept, labels = LabelPropagation(images).pseudo_labels(guesses)
    assert (guesses[kept].argmax(axis=1) != truth[kept]).any()
    assert (labels.argmax(axis=1) == truth[kept]).all()


def test_a_log_of_mostly_safe_driving_stays_safe():
    clips = np.arange(CLASSES * FRAMES) % CLASSES
    truth = np.where(clips < 8, 0, clips)
    images = filmed(np.random.default_rng(0), clips, np.zeros_like(clips))
    kept, labels = LabelPropagation(images).pseudo_labels(guessing(truth))
    assert (labels.argmax(axis=1) == truth[kept]).all()


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:sklearn")
@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_few_identical_frames_keep_their_guess(count):
    kept, labels = LabelPropagation([np.zeros((30, 40, 3), np.uint8)] * count).pseudo_labels(
        guessing([3] * count)
    )
    assert len(kept) > 0
    assert (labels.argmax(axis=1) == 3).all()
