"""What the checks compare with: `capture.npz`, read without monomocap."""

import sys
from pathlib import Path

import numpy as np

# Exports keep times to a microsecond, but a video's own are often rounded to a millisecond.
SAME_TIME_S = 0.001
# Where rounded timestamps were evened out, a fast hand may have moved this far.
MARKER_LIMIT_MM = 5


class Truth:
    """The capture that lies in a folder beside its exports."""

    def __init__(self, folder):
        self.arrays = dict(np.load(Path(folder) / "capture.npz"))
        self.timestamps, self.joint_names = self.arrays["timestamps"], self.arrays["joint_names"].tolist()
        self.people = np.unique(self.arrays["person"]).tolist()

    def positions(self, person, joint_names):
        """Return (T, J, 3) metres, NaN where the person is absent."""
        rows = self.arrays["person"] == person
        dense = np.full((len(self.timestamps), len(joint_names), 3), np.nan)
        columns = [self.joint_names.index(name) for name in joint_names]
        dense[self.arrays["frame"][rows]] = self.arrays["positions"][rows][:, columns]
        return dense

    def frames_at(self, times):
        """Return which of (N,) times fall on a frame of the capture, and those frames."""
        nearest = np.round(np.interp(times, self.timestamps, np.arange(len(self.timestamps)))).astype(int)
        hit = np.abs(self.timestamps[nearest] - times) <= SAME_TIME_S
        return hit, nearest[hit]

    def marker_errors_mm(self, person, joint_names, times, points):
        """Compare (N, J, 3) metres with the capture's frames. A marker that is wrongly there or missing is infinite."""
        hit, frames = self.frames_at(times)
        expected = self.positions(person, joint_names)[frames]
        errors = 1000 * np.linalg.norm(points[hit] - expected, axis=-1)
        return np.where(np.isnan(points[hit]).any(-1) != np.isnan(expected).any(-1), np.inf, errors).ravel()


def verdict(results):
    """Print the worst of each (label, arrays of values, limit), and exit with 1 if one is over its limit or empty."""
    failed = False
    for label, parts, limit in results:
        values = np.concatenate([np.ravel(part) for part in parts] or [[]])
        values = values[~np.isnan(values)]
        worst = values.max() if len(values) else np.inf
        print(f"{'ok  ' if worst <= limit else 'FAIL'} {label}: worst {worst:.3g} of {len(values)}, limit {limit}")
        failed |= bool(worst > limit)
    sys.exit(int(failed))
