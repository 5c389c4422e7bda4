"""The lifters' networks."""

from collections.abc import Callable
from typing import Any

from monomocap.synthesis.scenes.options import Options
from monomocap.training.networks.base import Network
from monomocap.training.networks.potr3d import Potr3d, Potr3dSettings
from monomocap.training.networks.radial import Radial, RadialSettings
from monomocap.training.networks.scene import SceneLifter, SceneSettings

NETWORKS: dict[str, tuple[Callable[[Any], Network], type[Options]]] = {
    "scene": (SceneLifter, SceneSettings),
    "potr3d": (Potr3d, Potr3dSettings),
    "radial": (Radial, RadialSettings),
}
