"""Where networks run, and the ones that are loaded there."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakValueDictionary

from road_context_ros.core.errors import error_context
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.inference.backbone import Backbone, InputSize
from road_context_ros.inference.model_folder import BACKBONE, ModelFolder
from road_context_ros.inference.network import PROVIDERS, Network, check_device


@dataclass(frozen=True, kw_only=True)
class Runtime(Parameters):
    """Models that are loaded with one Runtime share their backbone. Use it from one thread."""

    device: str = parameter("cpu", "Where networks run.", choices=tuple(PROVIDERS))
    threads: int = parameter(1, "CPU threads for each network.", limits=(1, 64))

    def open(self, folder: ModelFolder, name: str) -> Network:
        """Load one of a model's networks."""
        check_device(self.device)
        content = folder.network(name)
        with error_context(folder.folder, Exception):
            return Network(content, self.device, self.threads)

    def backbone(self, folder: ModelFolder, size: InputSize) -> Backbone:
        key = (folder.hashes[BACKBONE], size)
        if (backbone := self._backbones.get(key)) is None:
            backbone = self._backbones[key] = Backbone(self.open(folder, BACKBONE), size)
        return backbone

    def backbones(self) -> list[Backbone]:
        return list(self._backbones.values())

    @cached_property
    def _backbones(self) -> WeakValueDictionary[tuple[str, InputSize], Backbone]:
        return WeakValueDictionary()
