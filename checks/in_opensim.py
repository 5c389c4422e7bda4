"""OpenSim must load a folder's TRC files upright and to scale, and fit the given model with our setups."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import opensim
from truth import MARKER_LIMIT_MM, Truth, verdict

# The model's joints and proportions are not the capture's; a wrong axis or unit is off by far more than this.
FIT_LIMIT_MM = 50
# The model's knee is a hinge, and the capture's any bend; a knee that fell into a wrong solution is off by far more.
KNEE_LIMIT_DEG = 10


def load(path):
    """Return marker names, (N,) seconds and (N, J, 3) metres with Z up, as OpenSim understands the file."""
    table = opensim.TimeSeriesTableVec3(str(path))
    metres = opensim.Units(table.getTableMetaDataAsString("Units")).convertTo(opensim.Units("m"))
    flat = table.flatten()  # must outlive the view of its matrix
    x, up, z = np.moveaxis(flat.getMatrix().to_numpy().reshape(table.getNumRows(), -1, 3) * metres, -1, 0)
    return list(table.getColumnLabels()), np.array(table.getIndependentColumn()), np.stack([x, -z, up], -1)


def column(path, name):
    table = opensim.TimeSeriesTable(str(path))
    return table.getDependentColumn(name).to_numpy().copy()


def knee_differences_deg(motion, names, points):
    """Return the median difference of each of the model's knees from the angle between thigh and shank."""
    differences = []
    for side in ("left", "right"):
        hip, knee, ankle = (points[:, names.index(f"{side}_{part}")] for part in ("hip", "knee", "ankle"))
        bend = np.arctan2(
            np.linalg.norm(np.cross(knee - hip, ankle - knee), axis=1), np.vecdot(knee - hip, ankle - knee)
        )
        differences.append(np.median(np.abs(column(motion, f"knee_angle_{side[0]}") - np.degrees(bend))))
    return differences


if __name__ == "__main__":
    folder, model = (Path(argument).resolve() for argument in sys.argv[1:])
    opensim.Logger.removeFileSink()
    subprocess.run([sys.executable, folder / "opensim_fit.py", model], check=True)
    truth, places, fits, knees = Truth(folder), [], [], []
    for person in truth.people:
        names, times, points = load(folder / f"person_{person}.trc")
        places.append(truth.marker_errors_mm(person, names, times, points))
        fits.append(1000 * np.median(column(folder / f"person_{person}_ik_marker_errors.sto", "marker_error_RMS")))
        knees.append(knee_differences_deg(folder / f"person_{person}.mot", names, points))
    verdict(
        [
            ("OpenSim markers, mm", places, MARKER_LIMIT_MM),
            ("OpenSim median fit by person, mm", fits, FIT_LIMIT_MM),
            ("OpenSim median knee difference, degrees", knees, KNEE_LIMIT_DEG),
        ]
    )
