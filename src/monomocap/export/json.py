"""JSON: the capture's own arrays, in metres, with nothing resampled."""

import json
from pathlib import Path

import numpy as np

from monomocap.core import BODY, Capture
from monomocap.core.archives import FORMAT_VERSION
from monomocap.core.files import replacing
from monomocap.core.rows import groups
from monomocap.export.options import Options
from monomocap.export.text import DECIMALS, TIME_DECIMALS, as_json, rounded


def write_json(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `capture.json`: the arrays of `capture.npz`, grouped by person."""
    head = {
        "format_version": FORMAT_VERSION,
        "units": {"length": "m", "time": "s"},
        "axes": "right-handed, Z up, floor at 0",
        "metadata": capture.metadata,
        "joint_names": capture.joint_names,
        "bones": [edge for edge in BODY.edges if set(edge) <= set(capture.joint_names)],
        "image_size": capture.image_size,
    }
    by_frame = {name: getattr(capture, name) for name in ("shot", "distortion", "intrinsics", "world_to_camera")}
    arrays = {"timestamps": rounded(capture.timestamps, TIME_DECIMALS)} | by_frame
    path = folder / "capture.json"
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(json.dumps(head, separators=(",", ":")).encode().removesuffix(b"}") + b",")
        file.write(as_json({name: np.ascontiguousarray(values) for name, values in arrays.items()})[1:-1])
        # People are written one by one, so that the text of an hour is never in memory at once.
        file.write(b',"people":[')
        for index, (person, rows) in enumerate(groups(capture.person, capture.frame)):
            record = {
                "person": person,
                "height": rounded(capture.height[rows[:1]], DECIMALS)[0],
                "frame": capture.frame[rows],
                "positions": rounded(capture.positions[rows], DECIMALS),
                "observed": np.ascontiguousarray(capture.observed[rows]),
                "joint_uncertainty": rounded(capture.joint_uncertainty[rows], DECIMALS),
                "distance_uncertainty": rounded(capture.distance_uncertainty[rows], DECIMALS),
            }
            if capture.contact is not None:
                record["contact"] = np.ascontiguousarray(capture.contact[rows])
            file.writelines([b",\n" if index else b"\n", as_json(record)])
        file.write(b"]}\n")
    return [path]
