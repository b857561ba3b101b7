"""A trained passage detector, before it is saved."""

from dataclasses import asdict, dataclass, field

from road_context_ros.inference.model_folder import TrainingRecord
from road_context_ros.inference.network import Network
from road_context_ros.passage.features import Features
from road_context_ros.passage.model import PassageModel, PostProcessing
from road_context_ros.passage.train.network import RecurrentNetwork


@dataclass(frozen=True)
class TrainedDetector:
    """An ONNX graph, with all that is needed to run it."""

    graph: bytes
    features: Features
    delay: int = 0
    memory_shape: tuple[int, ...] = ()
    post_processing: PostProcessing = field(default_factory=PostProcessing)
    notes: TrainingRecord = field(default_factory=TrainingRecord)
    """How it was made, for the model's card."""

    @classmethod
    def of(cls, network: RecurrentNetwork, features: Features, delay: int) -> "TrainedDetector":
        notes = TrainingRecord(architecture=asdict(network.architecture))
        return cls(network.to_onnx(), features, delay, tuple(network.start(1).shape), notes=notes)

    def model(self) -> PassageModel:
        return PassageModel(
            Network(self.graph), self.features, self.delay, self.memory_shape, self.post_processing
        )
