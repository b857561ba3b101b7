"""The ways to train a passage model."""

from collections.abc import Callable
from functools import partial

from road_context_ros.core.types import Json
from road_context_ros.passage.predictor import LogPredictor
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.task import Method, Training


def _adapt(request: Training, settings: PassageSettings) -> Json:
    from road_context_ros.passage.train.adapt import train

    return train(request, settings)


def _streaming(request: Training, settings: PassageSettings) -> Json:
    from road_context_ros.passage.train.default import train

    return train(request, settings)


def _voting(request: Training, settings: PassageSettings) -> Json:
    from road_context_ros.passage.train.paper import train_voting

    return train_voting(request, settings)


def _classifier(request: Training, settings: PassageSettings, kind: str, window: bool) -> Json:
    from road_context_ros.passage.train.paper import train_classifier

    return train_classifier(request, settings, kind, window)


def _recurrent(request: Training, settings: PassageSettings, cell: str) -> Json:
    from road_context_ros.passage.train.paper import train_recurrent

    return train_recurrent(request, settings, cell)


def _final(
    request: Training,
    settings: PassageSettings,
    weighted: bool = False,
    derivative_penalty: float = 0.0,
    input_filter: int = 0,
) -> Json:
    from road_context_ros.passage.train.paper import train_final

    return train_final(request, settings, weighted, derivative_penalty, input_filter)


def _method(
    description: str, train: Callable[[Training, PassageSettings], Json]
) -> Method[PassageSettings, LogPredictor]:
    return Method(description, LogPredictor, train)


DEFAULT = _method("a search that starts from the default model, then tuning for PQ", _adapt)
METHODS = {
    "auto": DEFAULT,
    "streaming": _method("the default's LSTM from scratch, with simulated sites too", _streaming),
    "voting": _method("the majority of the sensors, with a tuned filter", _voting),
    **{
        kind + suffix: _method(f"{text} on {span}", partial(_classifier, kind=kind, window=window))
        for suffix, span, window in (("", "one frame", False), ("-window", "a window", True))
        for kind, text in {
            "trees": "boosted trees",
            "logistic": "logistic regression",
            "network": "a network of 12 hidden units",
        }.items()
    },
    "simple-rnn": _method("a simple RNN of 8 units", partial(_recurrent, cell="simple-rnn")),
    "gru": _method("a GRU of 8 units", partial(_recurrent, cell="gru")),
    "lstm": _method("an LSTM of 8 units", partial(_recurrent, cell="lstm")),
    "final": _method("the paper's final LSTM, with dropout and the morphological filter", _final),
    "final-weighted": _method(
        "the same, with more weight on short passages and gaps", partial(_final, weighted=True)
    ),
    "final-derivative": _method(
        "the same, with its output's derivative penalised", partial(_final, derivative_penalty=1.0)
    ),
    "final-input-filter": _method(
        "the same, with the filter on its input too", partial(_final, input_filter=2)
    ),
}
