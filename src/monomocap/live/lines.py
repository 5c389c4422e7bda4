"""A frame's poses as one line of JSON. docs/live.md lists the keys."""

import json
from typing import Any

import numpy as np

from monomocap.core import Capture

# A tenth of a millimetre, and a microsecond.
DECIMALS, TIME_DECIMALS = 4, 6


def json_line(frame: Capture) -> str:
    """Describe a frame that `watch` gave, in a line that stands by itself."""
    assert frame.contact is not None

    def by_joint(values: list) -> dict[str, Any]:
        return dict(zip(frame.joint_names, values, strict=True))

    people = [
        {
            "person": person,
            "height": _rounded(frame.height[row]),
            "positions": by_joint(_rounded(frame.positions[row])),
            "observed": by_joint(frame.observed[row].tolist()),
            "joint_uncertainty": by_joint(_rounded(frame.joint_uncertainty[row])),
            "distance_uncertainty": _rounded(frame.distance_uncertainty[row]),
            "contact": frame.contact[row].tolist(),
        }
        for row, person in enumerate(frame.person.tolist())
    ]
    record = {
        "time": round(frame.timestamps[0], TIME_DECIMALS),
        "arrived": round(frame.metadata["arrived"], TIME_DECIMALS),
        "world_to_camera": _rounded(frame.world_to_camera[0]),
        "people": people,
    }
    return json.dumps(record, separators=(",", ":"), allow_nan=False) + "\n"


def _rounded(values: np.ndarray) -> Any:
    return values.astype(float).round(DECIMALS).tolist()
