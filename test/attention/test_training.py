import math

import numpy as np
import pytest

pytest.importorskip("timm")

from road_context_ros.attention.train.default import PARTS, fit
from road_context_ros.attention.train.examples import Eye, FaceExample
from road_context_ros.attention.train.samplers import FaceSampler
from road_context_ros.scenery.face import render_driver
from road_context_ros.task import Training
from road_context_ros.training.loop import Trainer

SHARES = {"drawn": 1}


def example(**labels):
    return FaceExample(
        image=render_driver(),
        source="drawn",
        faces=np.array([[314.0, 80, 446, 240]]),
        landmarks=np.array([[354.0, 142], [406, 142], [380, 172], [380, 198]]),
        **labels,
    )


def test_the_pose_turns_and_mirrors_with_the_view():
    sampler, random = FaceSampler([example(pose=np.zeros(3))], SHARES), np.random.default_rng(0)
    for sample in (s for _ in range(30) if (s := sampler(random))["face"]):
        across, down = sample["points"][6:] - sample["points"][4:6]
        assert across > 0
        assert sample["pose"] == pytest.approx([0, 0, -math.atan2(down, across)], abs=1e-4)


@pytest.mark.parametrize("name", PARTS)
def test_each_network_takes_a_step_on_partly_labelled_examples(name, tmp_path):
    box = np.array([[440.0, 120, 480, 220]])
    examples = [
        example(eyes=(Eye.OPEN, Eye.CLOSED), phone=1.0, phones=box),
        example(eyes=(Eye.HIDDEN, Eye.UNLABELLED), phone=0.0, hands=box),
    ]
    trainer = Trainer(Training(manifest=tmp_path, out=tmp_path / "out"), [])
    network = PARTS[name].network(pretrained=False)
    before = network.head.weight.clone()
    fit(trainer, name, network, examples, SHARES, steps=1, learning_rate=1e-3)
    assert network.head.weight.isfinite().all()
    assert not network.head.weight.equal(before)
