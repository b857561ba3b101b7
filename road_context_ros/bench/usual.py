"""The usual way to run a task: its own MobileNetV3-L, in eager PyTorch.

As a program, it answers one image for the task that it is given, and waits to be ended.
"""

import sys
from typing import Any

import torch
from torchvision.models import mobilenet_v3_large

SIZES = {
    "road_type": (224, 224),
    "narrowing": (224, 224),
    "vehicles": (512, 288),
    "lane": (512, 288),
    "driver": (224, 224),
}


class UsualNetwork(torch.nn.Module):
    """Its weights are random, which costs the same."""

    def __init__(self) -> None:
        super().__init__()
        self.body = mobilenet_v3_large()

    def forward(self, image: torch.Tensor) -> Any:
        return self.body(image.permute(0, 3, 1, 2) / 255)


if __name__ == "__main__":
    torch.set_num_threads(1)
    width, height = SIZES[sys.argv[1]]
    with torch.inference_mode():
        scores = UsualNetwork().eval()(torch.zeros((1, height, width, 3), dtype=torch.uint8))
    print(int(scores.argmax()))
    sys.stdin.read()
