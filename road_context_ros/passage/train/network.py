"""The recurrent network, and its way to and from ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from onnx.helper import make_node
from torch import Tensor, nn

from road_context_ros.training.onnx_graphs import build_graph, stored_weights

# PyTorch's layer, ONNX's operator, and where each of ONNX's gates is in PyTorch's order.
CELLS = {
    "simple-rnn": (nn.RNN, "RNN", [0]),
    "gru": (nn.GRU, "GRU", [1, 0, 2]),
    "lstm": (nn.LSTM, "LSTM", [0, 3, 1, 2]),
}
CELL_WEIGHTS = [f"cell.{name}_l0" for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]


@dataclass(frozen=True)
class Architecture:
    """A key of CELLS, its width, and the widths of the dense layers after it."""

    cell: str
    units: int
    dense: tuple[int, ...] = ()
    dropout: float = 0.0


class RecurrentNetwork(nn.Module):
    """One recurrent layer, then dense layers. Tensors are frames x lanes x values."""

    def __init__(self, inputs: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.cell: nn.RNNBase = CELLS[architecture.cell][0](inputs, architecture.units)
        widths = (architecture.units, *architecture.dense)
        self.dense = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.dropout = nn.Dropout(architecture.dropout)
        self.last = nn.Linear(widths[-1], 1)

    def start(self, lanes: int) -> Tensor:
        """The memory before any frame: the hidden state and, for an LSTM, the cell state."""
        return torch.zeros(2 if self.cell.mode == "LSTM" else 1, lanes, self.architecture.units)

    def embed(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The input of the last layer, and the memory after the last frame."""
        if self.cell.mode == "LSTM":
            values, pair = self.cell(features, memory.chunk(2))
            memory = torch.cat(pair)
        else:
            values, memory = self.cell(features, memory)
        for layer in self.dense:
            values = layer(self.dropout(values)).relu()
        return values, memory

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        values, memory = self.embed(features, memory)
        return self.last(values)[..., 0], memory

    def to_onnx(self) -> bytes:
        """One operator runs any number of frames, which PyTorch's exporter cannot promise."""
        _, operator, gates = CELLS[self.architecture.cell]
        units, memory = self.architecture.units, self.start(1)
        weights = {name: values.numpy() for name, values in self.state_dict().items()}
        for name in CELL_WEIGHTS:
            by_gate = weights[name].reshape(len(gates), units, -1)
            weights[name] = by_gate[gates].reshape(1, *weights[name].shape)
        weights |= {"axis": np.array([1]), "by_frame": np.array([-1, units])}
        before = [f"before{part}" for part in range(len(memory))]
        after = [f"after{part}" for part in range(len(memory))]
        options: dict[str, Any] = {"linear_before_reset": 1} if operator == "GRU" else {}
        inputs = ["sequence", *CELL_WEIGHTS[:2], "bias", "", *before]
        nodes = [
            make_node("Unsqueeze", ["features", "axis"], ["sequence"]),
            make_node("Concat", CELL_WEIGHTS[2:], ["bias"], axis=1),
            make_node("Split", ["memory"], before, num_outputs=len(before)),
            make_node(operator, inputs, ["hidden", *after], hidden_size=units, **options),
            make_node("Concat", after, ["next_memory"], axis=0),
            make_node("Reshape", ["hidden", "by_frame"], [values := "recurrent"]),
        ]
        layers = [(f"dense.{at}", "Relu", f"dense{at}") for at in range(len(self.dense))]
        for layer, activation, output in (*layers, ("last", "Sigmoid", "probabilities")):
            nodes += [
                make_node("Gemm", [values, f"{layer}.weight", f"{layer}.bias"], [layer], transB=1),
                make_node(activation, [layer], [values := output]),
            ]
        shapes: dict[str, Sequence[int | str]] = {
            "features": ("frames", self.cell.input_size),
            "memory": memory.shape,
        }
        return build_graph(nodes, shapes, ["probabilities", "next_memory"], weights)

    def load_onnx(self, graph: bytes) -> None:
        """Take the weights that `to_onnx` wrote for the same architecture."""
        weights, gates = stored_weights(graph), CELLS[self.architecture.cell][2]
        for name in CELL_WEIGHTS:
            by_gate = weights[name].reshape(len(gates), self.architecture.units, -1)
            weights[name] = by_gate[np.argsort(gates)].reshape(weights[name].shape[1:])
        self.load_state_dict({name: torch.tensor(weights[name]) for name in self.state_dict()})
