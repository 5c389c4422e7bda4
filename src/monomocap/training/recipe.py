"""Training recipes: TOML files, checked before any work starts."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from monomocap.core.errors import InputError
from monomocap.core.files import check_file
from monomocap.training.networks import NETWORKS
from monomocap.training.networks.base import Network
from monomocap.training.scenes.options import Options, SceneOptions, Share

SHIPPED_RECIPES = Path(__file__).parent / "recipes"

Shape = tuple[PositiveInt, PositiveInt, PositiveInt]


class DataOptions(Options):
    """The `[data]` table."""

    validation_subjects: tuple[str, ...] = ()
    """Held out of training; by default every tenth subject."""
    distinct_batches: PositiveInt | None = None
    """Repeat the same batches after this many, in place of composing new ones for ever."""


class TrainingOptions(Options):
    """The `[training]` table."""

    steps: PositiveInt
    batches: Annotated[tuple[Shape, ...], Field(min_length=1)]
    """Scenes, people and frames of a batch, for each process. The shapes are taken in turn."""
    seed: NonNegativeInt = 0
    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: PositiveFloat = 3e-3
    weight_decay: NonNegativeFloat = 0.01
    warmup_steps: NonNegativeInt = 0
    cooldown_share: Share = 0
    """The learning rate falls evenly to zero over this last share of the steps."""
    decay: Annotated[float, Field(gt=0, le=1)] = 1
    """The learning rate is multiplied by this after every `epoch_steps`."""
    epoch_steps: PositiveInt = 1000
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0
    """Decay of the moving average of the weights, which is what is validated and exported."""
    precision: Literal["auto", "bf16", "float32"] = "auto"
    compile: bool = False
    """Compile the transformer blocks, which needs a C++ compiler."""
    checkpoint_steps: PositiveInt = 200
    validation_batches: PositiveInt = 4


class Recipe(Options):
    """Everything that decides a training run, apart from the data."""

    lifter: str
    network: dict[str, Any] = Field(default_factory=dict)
    data: DataOptions = DataOptions()
    scenes: SceneOptions = SceneOptions()
    training: TrainingOptions

    @model_validator(mode="after")
    def _fits_the_lifter(self) -> Self:
        if self.lifter not in NETWORKS:
            raise ValueError(f"lifter must be one of {', '.join(NETWORKS)}, not {self.lifter!r}")
        NETWORKS[self.lifter][1](**self.network)
        return self

    def build(self) -> Network:
        """Make the untrained network."""
        network, settings = NETWORKS[self.lifter]
        return network(settings(**self.network))


def read_recipe(source: str | Path) -> Recipe:
    """Read a recipe from a file, or a shipped one by its name."""
    shipped = {path.stem: path for path in SHIPPED_RECIPES.glob("*.toml")}
    path = shipped.get(str(source), Path(source))
    check_file(path)
    try:
        return Recipe(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a TOML file: {error}") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ") for fault in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}") from error
