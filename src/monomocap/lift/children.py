"""When to believe that someone is a child because of who stands around them.

The network reads stature from a body's proportions, and also from its size beside others on the same floor. The second
needs the lens and the camera's pitch. Through a lens that was only estimated, it makes children of the near half of a
distant crowd, and of short adults beside someone on a step.
"""

import numpy as np
from scipy.spatial import KDTree

from monomocap.core.body import length
from monomocap.core.skeleton import BODY

# The solve takes whoever is lifted taller than this for an adult either way.
ADULT_FROM_M = 1.64
# Each pair runs from where the comparison with others is believed to where it is not. It must be plain: a lifted
# stature, in metres, that no step explains.
PLAIN_M = (1.45, 1.55)
# And it must be direct: near enough to the camera, in statures, for the pitch to show,
NEAR_CAMERA = (5.0, 7.0)
# or near enough to an adult, in metres, for the pitch not to matter.
NEAR_ADULT_M = (1.5, 2.5)


def doubt_of_company(shape: np.ndarray, stature: np.ndarray, frame: np.ndarray, appearance: np.ndarray) -> np.ndarray:
    """Return (R,) the share of each row's stature, from 0 to 1, that should come from lifting the person alone.

    `shape` and `stature` are as in `Lifted`, and `appearance` numbers the people from 0.
    """

    def mean(values: np.ndarray) -> np.ndarray:
        return (np.bincount(appearance, values) / np.bincount(appearance))[appearance]

    usual_m, pelvis = mean(stature), shape[:, BODY.index("pelvis")]
    short = (usual_m < ADULT_FROM_M) & (mean(np.bincount(frame)[frame]) > 1)
    if not short.any():
        return np.zeros(len(frame))
    # The fourth coordinate keeps other frames out of reach.
    places = np.c_[pelvis * usual_m[:, None], frame * NEAR_ADULT_M[1]]
    apart_m = np.zeros(len(frame))
    apart_m[short] = KDTree(places[~short]).query(places[short], distance_upper_bound=NEAR_ADULT_M[1])[0]
    direct = np.maximum(
        np.interp(mean(length(pelvis)), NEAR_CAMERA, (1, 0)), mean(np.interp(apart_m, NEAR_ADULT_M, (1, 0)))
    )
    return short * (1 - direct * np.interp(usual_m, PLAIN_M, (1, 0)))
