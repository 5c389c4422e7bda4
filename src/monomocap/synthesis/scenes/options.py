"""The `[scenes]` table of a recipe. The defaults are the POTR-3D paper's."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("the lower end of a range must come first")
    return span


Share = Annotated[float, Field(ge=0, le=1)]
PositiveRange = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)]


class Options(BaseModel):
    """A table of a recipe, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SceneOptions(Options):
    """How scenes are composed. Ranges are drawn from evenly, or evenly in their logarithm for lengths."""

    # The camera, before the ground is moved.
    fov_deg: PositiveRange = (60, 70)
    camera_height_m: PositiveRange = (1.2, 1.8)
    distance_m: PositiveRange = (3.5, 5)
    """Along the ground to the middle of the group."""
    far_share: Share = 0
    """Scenes that are several times farther. Without them, a lifter learns that whoever looks tiny is a child."""
    roll_deg: NonNegativeFloat = 0
    """The largest roll; most cameras get much less."""
    aim: Share = 0
    """How far from the middle of the image the group may be, as a share of the way to its edge."""

    # The four augmentations. Zero switches each off.
    translation_m: NonNegativeFloat = 3
    """PT: standard deviation of each person's shift along the ground, which never exceeds twice this."""
    rotation_deg: NonNegativeFloat = 45
    """PR: the largest turn of each person."""
    ground_shift_m: Annotated[tuple[float, ...], Field(min_length=1)] = (-1, 0, 1.5, 3)
    """GPT: the choices for moving the ground along the optical axis."""
    ground_tilt_deg: Annotated[tuple[float, ...], Field(min_length=1)] = (-30, 0, 30)
    """GPR: the choices for tilting the ground towards the camera."""

    # What the detector reports.
    occlusion: bool = True
    noise: Literal["none", "paper", "detector"] = "paper"

    # Beyond the paper.
    mirror: bool = True
    vary_bodies: bool = False
    """Draw stature, proportions and posture, children's included."""
    frame_steps: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (1,)
    """The choices for taking every nth frame of the motion."""
    tempo: PositiveRange = (1, 1)
    pair_share: Share = 0
    """Scenes whose first two people were recorded together."""
    absent_share: Share = 0
    """People who are there for only a part of the scene."""
    raised_share: Share = 0
    """People who stand on something."""
    treadmill_share: Share = 0
    travel_share: Share = 0
    """Scenes in which the camera moves."""
