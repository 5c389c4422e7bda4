"""What MuPoTS-3D and MPI-INF-3DHP share: their joints, and lenses that must be fitted to the labels."""

from itertools import pairwise

import numpy as np

from monomocap.core import Camera, InputError, Skeleton

_ARM, _LEG = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")
SCORED = (
    "head_top",
    "neck",
    *(f"{side}_{part}" for limb in (_ARM, _LEG) for side in ("right", "left") for part in limb),
)
JOINTS = (*SCORED, "pelvis", "spine", "head")

_CHAINS = (
    ("pelvis", "spine", "neck", "head_top"),
    *(("neck", *(f"{side}_{part}" for part in _ARM)) for side in ("right", "left")),
    *(("pelvis", *(f"{side}_{part}" for part in _LEG)) for side in ("right", "left")),
)
BONES = Skeleton((*SCORED, "pelvis", "spine"), tuple(edge for chain in _CHAINS for edge in pairwise(chain)))
"""The tree along which MuPoTS's script gives predicted bones their true lengths."""

FIELDS = (("annot2", 2), ("annot3", 3), ("univ_annot3", 3))
"""The labels in pixels, in millimetres, and in millimetres on a standard body, with their numbers of axes."""
STUDIO_SIZE, OUTDOOR_SIZE = (2048, 2048), (1920, 1080)


def fit_lens(points: np.ndarray, pixels: np.ndarray, image_size: tuple[int, int]) -> Camera:
    """Fit focal lengths and a centre, without distortion, to (..., 3) points and their (..., 2) pixels."""
    known = np.isfinite(points).all(-1) & np.isfinite(pixels).all(-1) & (points[..., 2] > 0)
    # Labels far outside the image are where a lens model no longer holds.
    known &= ((pixels >= 0) & (pixels <= image_size)).all(-1)
    if known.sum() < 2:
        raise InputError("has no valid joints inside the image to fit the lens to")
    plane = (points[known][:, :2] / points[known][:, 2:]).astype(float)
    (fx, cx), (fy, cy) = (np.polyfit(plane[:, axis], pixels[known][:, axis], 1) for axis in (0, 1))
    return Camera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), image_size)
