"""Names for arrays, image sizes and JSON."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]
"""Width and height in pixels."""


Json: TypeAlias = dict[str, Any]
