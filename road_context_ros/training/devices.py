"""The device that networks are trained on, and its fastest number format."""

import re

import torch

from road_context_ros.core.errors import InputError

CPU = torch.device("cpu")


def find_device(name: str) -> torch.device:
    """The device that `--device` names, if PyTorch can use it here."""
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise InputError(f"--device must be cpu, cuda or cuda:N, not {name!r}")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        found = f"finds {count} CUDA GPUs" if torch.version.cuda else "was built without CUDA"
        raise InputError(f"--device {name}: PyTorch {torch.__version__} {found}; use --device cpu")
    return device


def fast_dtype(device: torch.device = CPU) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)  # Ampere
    else:
        capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
        native = bool(capabilities.get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device = CPU) -> torch.autocast:
    """Mixed precision for a forward pass. Compute the loss outside it, on `.float()` outputs."""
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device) is torch.bfloat16)
