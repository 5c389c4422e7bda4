"""Telling from where the joints lie in which order a file lists them."""

import numpy as np

from monomocap.core.body import STANDING, length
from monomocap.core.errors import InputError
from monomocap.core.skeleton import LANDMARKS, Skeleton
from monomocap.read.keypoints.layouts import LAYOUTS

# This many people, spread over the recording, say as much as all of them.
SAMPLE = 300
# Fewer joints than this can look like a body in any order.
FEWEST_JOINTS = 8
# Real people in the right order nearly always fit better than this, even when they sit or lie.
GOOD_FIT = 0.55
# The best order must lead the next by this much in Fisher's z, divided by the number of joints that a person shows
# beyond the two that only fix their place and size.
LEAD = 8.0
# Below this, even the only order with that many joints is not believed.
POOR_FIT = 0.25

# Joints that we do not use still tell orders apart. Each lies midway between two that we do use.
_BETWEEN = {"head": ("neck", "head_top"), "upper_neck": ("neck", "nose"), "chest": ("spine", "spine")}
_MODEL_NAMES = (*LANDMARKS.names, *_BETWEEN)
_MODEL = np.array([*STANDING, *(STANDING[LANDMARKS.indices(ends)].mean(0) for ends in _BETWEEN.values())])


def possible_layouts(points: np.ndarray, usual: str | None) -> list[str]:
    """Return the one layout that (R, K, 3) keypoints are clearly in, or else those to ask about.

    `usual` is the layout that the file's tool comes with, which only clear evidence overrules.
    An empty list means that the only layout of K joints makes no bodies of them.
    """
    candidates = [name for name, names in LAYOUTS.items() if len(names) == points.shape[1]]
    if not candidates:
        raise InputError(f"has {points.shape[1]} joints a person, which fits no --skeleton ({', '.join(LAYOUTS)})")
    otherwise = [usual] if usual in candidates else candidates
    shown = np.isfinite(points[..., 0]).sum(1)
    rows = np.flatnonzero(shown >= FEWEST_JOINTS)
    if not len(rows):
        return otherwise
    rows = rows[:: -(-len(rows) // SAMPLE)]
    fits = {name: _fit(points[rows], LAYOUTS[name]) for name in candidates}
    best, *others = sorted(fits, key=lambda name: -fits[name])
    if not others:
        return [best] if fits[best] >= POOR_FIT else []
    lead = np.arctanh(fits[best]) - np.arctanh(fits[others[0]])
    return [best] if fits[best] >= GOOD_FIT and lead >= LEAD / (shown[rows].mean() - 2) else otherwise


def _fit(points: np.ndarray, names: tuple[str, ...]) -> float:
    """Correlate the distances between each two of (R, K, 3) keypoints with those of a standing adult.

    Distances do not change when a person turns their back, lies down or is far away. Their roots are taken, so that
    the face counts beside the limbs.
    """
    model = Skeleton(names).gather(_MODEL, _MODEL_NAMES)
    known = np.flatnonzero(np.isfinite(model[:, 0]))
    a, b = known[np.stack(np.triu_indices(len(known), 1))]
    points = points.astype(float)
    # A detector's guesses at hidden joints, and at people who are not there, count little.
    weight = np.nan_to_num(np.minimum(points[:, a, 2], points[:, b, 2]))
    total = weight.sum(1) + 1e-12
    distances = np.nan_to_num(length(points[:, a, :2] - points[:, b, :2])), length(model[a] - model[b])
    seen, expected = (distance - (np.vecdot(weight, distance) / total)[:, None] for distance in map(np.sqrt, distances))
    spread = np.sqrt(np.vecdot(weight, seen**2) * np.vecdot(weight, expected**2))
    # Just short of 1, where z is infinite.
    return float(np.average(np.vecdot(weight, seen * expected) / (spread * 1.001 + 1e-12), weights=total))
