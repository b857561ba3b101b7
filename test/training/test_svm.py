import numpy as np
import pytest
import torch
from sklearn.svm import SVC

from road_context_ros.training.svm import MARGIN_LOGIT, Kernel, KernelSVC


@pytest.mark.parametrize(("kind", "name"), [("linear",) * 2, ("rbf",) * 2, ("cubic", "poly")])
def test_it_equals_scikit_learns_and_keeps_only_what_it_needs(kind, name):
    y_true = np.arange(200) % 2
    points = (np.random.default_rng(0).normal(size=(200, 5)) + 1.5 * y_true[:, None]).astype("f")
    ours = KernelSVC(torch.from_numpy(points), y_true, Kernel(kind, 0.2), 2.0, classes=3)
    theirs = SVC(C=2.0, kernel=name, gamma=0.2).fit(points, y_true)
    logits = ours(torch.from_numpy(points + 0.1)).numpy()
    margins = (logits[:, 1] - logits[:, 0]) / MARGIN_LOGIT
    assert margins == pytest.approx(theirs.decision_function(points + 0.1), abs=0.02, rel=0.01)
    assert (logits[:, 2] == -100).all()
    assert len(ours.vectors) == (1 if kind == "linear" else len(theirs.support_)) < 100
