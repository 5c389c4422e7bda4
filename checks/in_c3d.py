"""The `c3d` library, which shares no code with the writer, must read the capture's points from a folder's files."""

import sys
import warnings
from pathlib import Path

import c3d
import numpy as np
from truth import MARKER_LIMIT_MM, Truth, verdict


def errors_mm(folder, truth, person):
    with (folder / f"person_{person}.c3d").open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No analog data")
        reader = c3d.Reader(file)
        numbers, points, _ = (np.array(column) for column in zip(*reader.read_frames(), strict=True))
    metres = points[..., :3] * {"mm": 0.001}[reader.get("POINT:UNITS").string_value.strip()]
    metres[points[..., 3] < 0] = np.nan
    times = truth.timestamps[0] + (numbers - 1) / float(reader.point_rate)
    return truth.marker_errors_mm(person, [label.strip() for label in reader.point_labels], times, metres)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    truth = Truth(folder)
    verdict([("c3d points, mm", [errors_mm(folder, truth, person) for person in truth.people], MARKER_LIMIT_MM)])
