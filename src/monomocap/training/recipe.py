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
from monomocap.synthesis.motion.folder import AMC_FPS
from monomocap.synthesis.scenes.options import Options, SceneOptions, Share
from monomocap.training.networks import NETWORKS
from monomocap.training.networks.base import Network

SHIPPED_RECIPES = Path(__file__).parent / "recipes"

Shape = tuple[PositiveInt, PositiveInt, PositiveInt]


class DataOptions(Options):
    """The `[data]` table."""

    dataset: str = "motion"
    """A name that `monomocap evaluate` takes."""
    cameras: tuple[NonNegativeInt, ...] = ()
    """Those of the data set to use; by default its protocol's."""
    use: Literal["composed", "recorded"] = "composed"
    """Compose new scenes from the data set's motion, or show the network its frames as they were recorded."""
    ground_regression: bool = True
    """Fit the floor to the feet where the calibration does not give it. Otherwise the camera is taken to be level."""
    keypoints: str | None = None
    """A detector's files, from the data set's folder, to use in place of the labelled 2D."""
    skeleton: str | None = None
    """Their joint order, if they do not say."""
    amc_fps: PositiveFloat = AMC_FPS
    """The rate of AMC files, which state none."""
    validation_subjects: tuple[str, ...] = ()
    """Held out of training; by default as `synthesis.motion.held_out` decides."""
    distinct_batches: PositiveInt | None = None
    """Repeat the same batches after this many, in place of composing new ones for ever."""

    @property
    def is_motion(self) -> bool:
        """Whether the folder holds motion files, not a public data set."""
        return self.dataset.lower() == "motion"

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.is_motion and (self.use == "recorded" or self.cameras):
            raise ValueError('cameras and use = "recorded" need a dataset')
        if self.keypoints is not None and self.use != "recorded":
            raise ValueError('keypoints need use = "recorded": no detector has seen a composed scene')
        return self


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
    retain: Share = 0
    """The share that the starting weights keep in that average. It limits what fine-tuning makes a lifter forget."""
    precision: Literal["auto", "bf16", "float32"] = "auto"
    compile: bool = False
    """Compile the transformer blocks, if there is a C++ compiler."""
    checkpoint_steps: PositiveInt = 200
    validation_batches: PositiveInt = 4


class Recipe(Options):
    """Everything that decides a training run, apart from the data."""

    lifter: str
    network: dict[str, Any] = Field(default_factory=dict)
    data: DataOptions = DataOptions()
    scenes: SceneOptions = SceneOptions()
    training: TrainingOptions
    fine_tuning: dict[str, Any] = Field(default_factory=dict)
    """Keys that replace those of `training` in a run that starts from trained weights."""

    @model_validator(mode="after")
    def _fits_the_lifter(self) -> Self:
        if self.lifter not in NETWORKS:
            raise ValueError(f"lifter must be one of {', '.join(NETWORKS)}, not {self.lifter!r}")
        NETWORKS[self.lifter][1](**self.network)
        self.scheduled(**self.fine_tuning)
        return self

    def scheduled(self, **changes: Any) -> Self:
        """Return the recipe with some keys of `training` replaced."""
        return self.model_copy(update={"training": TrainingOptions(**dict(self.training) | changes)})

    def build(self) -> Network:
        """Make the untrained network."""
        network, settings = NETWORKS[self.lifter]
        return network(settings(**self.network))


def read_recipe(source: str | Path) -> Recipe:
    """Read a recipe from a file, or a shipped one by its name."""
    shipped = {path.stem: path for path in SHIPPED_RECIPES.glob("*.toml")}
    path = shipped.get(str(source), Path(source))
    if not path.exists():
        raise InputError(
            f"there is no recipe {str(source)!r}: give one of {', '.join(sorted(shipped))}, or a TOML file"
        )
    check_file(path)
    try:
        return Recipe(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a TOML file: {error}") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ") for fault in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}") from error
