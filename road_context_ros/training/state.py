"""A stage's weights and optimiser state as safetensors, so that nothing is unpickled."""

import logging
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import nn
from torch.optim import Optimizer

from road_context_ros.core.errors import error_context

log = logging.getLogger(__name__)


def pack_state(module: nn.Module, optimisers: Sequence[Optimizer], step: int, done: float) -> bytes:
    tensors = {f"module/{name}": values for name, values in module.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": values for name, values in state.items()}
    tensors["position"] = torch.tensor([step, done], dtype=torch.float64)
    dense = torch.contiguous_format
    return safetensors.torch.save(
        {name: values.to("cpu", copy=True, memory_format=dense) for name, values in tensors.items()}
    )


def load_state(file: Path, module: nn.Module, optimisers: Sequence[Optimizer]) -> tuple[int, float]:
    """Load the file, if there is one. Gives the steps taken and the fraction of the stage done."""
    if not file.exists():
        return 0, 0.0
    with error_context(file, safetensors.SafetensorError, RuntimeError, KeyError):
        tensors = safetensors.torch.load(file.read_bytes())
        module.load_state_dict({n: tensors.pop(f"module/{n}") for n in module.state_dict()})
        step, done = tensors.pop("position").tolist()
    trained = [[w for group in o.param_groups for w in group["params"]] for o in optimisers]
    for key, values in tensors.items():
        number, index, name = key.split("/")
        weights = trained[int(number)][int(index)]
        # Fused AdamW needs its state on the weights' device, and in their memory layout.
        state = torch.empty_like(weights) if values.ndim else weights.new_empty(())
        optimisers[int(number)].state[weights][name] = state.copy_(values)
    log.info("%s: resuming after step %d", file.stem, step)
    return int(step), done
