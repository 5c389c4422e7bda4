"""People's joints as the markers that TRC and C3D hold, in millimetres unless other units are asked for."""

import re
from collections.abc import Iterator

import numpy as np

from monomocap.core import Capture
from monomocap.export.options import UNITS, Options
from monomocap.export.timeline import Clock, interpolate, tracks

USUAL_UNITS = "mm"
# The longest label that C3D readers commonly take.
LABEL_LENGTH = 32


def labels(joint_names: tuple[str, ...]) -> list[str]:
    """Return distinct names of letters, digits and underscores, which is all that these formats safely hold."""
    result: list[str] = []
    for name in joint_names:
        label = re.sub(r"\W", "_", name, flags=re.ASCII)[:LABEL_LENGTH]
        while not label or label in result:
            label += "_"
        result.append(label)
    return result


def trajectories(capture: Capture, clock: Clock, options: Options) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each track's name, (M,) ticks, and (M, J, 3) points that are NaN in its gaps."""
    for track in tracks(capture, options.in_place):
        ticks, present = clock.cover(track.times, track.frame)
        points = interpolate(track.positions, track.times, clock.seconds(ticks)) * UNITS[options.units or USUAL_UNITS]
        points[~present] = np.nan
        yield track.name, ticks, points
