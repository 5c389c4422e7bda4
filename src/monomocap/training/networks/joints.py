"""What the two papers' networks have in common: a chosen set of joints, and two aids that neither paper has."""

from typing import Annotated

from pydantic import AfterValidator

from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS
from monomocap.synthesis.scenes.options import Options

HUMAN36M_JOINTS = ("pelvis", "spine", "neck", "nose", "head_top", *LIMB_JOINTS)
"""Human3.6M calls the neck its thorax, the nose its neck, and the head's top its head."""


def _liftable(joints: tuple[str, ...]) -> tuple[str, ...]:
    if unknown := [name for name in joints if name not in LANDMARKS.names]:
        raise ValueError(f"there is no joint {unknown[0]!r}; the joints are {', '.join(LANDMARKS.names)}")
    if missing := [name for name in ("pelvis", *LIMB_JOINTS) if name not in joints]:
        raise ValueError(f"the pelvis and the twelve limb joints are needed; add {', '.join(missing)}")
    if len(set(joints)) < len(joints):
        raise ValueError("a joint is listed twice")
    return joints


class PaperSettings(Options):
    """The part of the `[network]` table that `potr3d` and `radial` share."""

    joints: Annotated[tuple[str, ...], AfterValidator(_liftable)] = HUMAN36M_JOINTS
    centre: bool = False
    """Show each person centred and at one size, find distance as a correction to 1 / size, and score it apart."""
    scores: bool = False
    """Also show the detector's scores, and which joints were interpolated."""
