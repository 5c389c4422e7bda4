"""The lifters' networks."""

from collections.abc import Callable
from typing import Any

from monomocap.training.networks.base import Network
from monomocap.training.networks.scene import SceneLifter, SceneSettings
from monomocap.training.scenes.options import Options

NETWORKS: dict[str, tuple[Callable[[Any], Network], type[Options]]] = {
    "scene": (SceneLifter, SceneSettings),
}
