"""What the page is told about a capture. Nothing of the metadata goes in but the version and the lens's origin."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import Capture
from monomocap.core.skeleton import SIDES
from monomocap.export.measure import body_angles, speed
from monomocap.export.palette import PERSON_COLOURS
from monomocap.export.staging import camera_positions, drawn_bones, roots, shot_numbers, stage
from monomocap.export.viewer.columns import pack

# Far below the capture's error, and below a pixel in the footage.
LENGTH_STEP_M = 0.001
# The first plots, which is all that a small screen shows, are those that say most about walking and running.
FIRST_ANGLES = ("knee_flexion", "hip_flexion", "ankle_dorsiflexion", "elbow_flexion", "shoulder_flexion")
# A plot spans at least this much, so that standing still does not look like motion.
LEAST_RANGE_M_S, LEAST_RANGE_DEG = 1, 20


def payload(capture: Capture) -> dict[str, Any]:
    """Return the facts and the packed tables that `web/capture.js` reads."""
    order = np.lexsort((capture.frame, capture.person))
    capture = capture[order[np.isfinite(roots(capture)[order]).all(1)]]
    root, (target, framings) = roots(capture), stage(capture)
    angles = _angles(capture)
    to_world = capture.world_to_camera[:, :3, :3].swapaxes(1, 2)
    tables = {
        "time": pack(capture.timestamps, 1e-6, precise=True),
        "shot": pack(shot_numbers(capture)),
        "cameraPosition": pack(camera_positions(capture), LENGTH_STEP_M),
        "cameraTurn": pack(Rotation.from_matrix(to_world).as_quat() if len(to_world) else np.zeros((0, 4)), 1e-6),
        "intrinsics": pack(capture.intrinsics[:, :2], 0.01),
        "target": pack(target, LENGTH_STEP_M),
        "frame": pack(capture.frame),
        "person": pack(capture.person, precise=True),
        "height": pack(capture.height, LENGTH_STEP_M),
        "root": pack(root, LENGTH_STEP_M),
        "pose": pack(capture.positions - root[:, None], LENGTH_STEP_M),
        "observed": pack(capture.observed),
        "jointUncertainty": pack(capture.joint_uncertainty, 0.005),
        "distanceUncertainty": pack(capture.distance_uncertainty, 0.01),
        "speed": pack(speed(capture) if "pelvis" in capture.joint_names else np.full(len(capture), np.nan), 0.01),
    } | {name: pack(degrees, 0.2) for name, degrees in angles.items()}
    return {
        "joints": capture.joint_names,
        "bones": drawn_bones(capture),
        "colours": ["#{:02x}{:02x}{:02x}".format(*colour) for colour in PERSON_COLOURS],
        "fps": capture.fps,
        "imageSize": capture.image_size,
        "distortion": capture.distortion.tolist(),
        "shots": [{"eye": f.eye.tolist(), "halfSize": f.half_size.tolist(), "radius": f.radius} for f in framings],
        "lens": _lens(capture),
        "version": str(capture.metadata.get("version", "")),
        "plots": _plots(list(angles)),
        "tables": tables,
    }


def _lens(capture: Capture) -> dict[str, Any] | None:
    if not len(capture.timestamps):
        return None
    camera, source = capture.camera(), capture.metadata.get("lens", {}).get("source")
    return {"model": camera.model, "widestSlope": camera.widest_slope, "fov": camera.fov_deg, "source": source}


def _angles(capture: Capture) -> dict[str, np.ndarray]:
    """Return the (R,) angles for which the capture has the joints."""
    absent = np.full((len(capture), 3), np.nan, np.float32)
    angles = body_angles(lambda name: capture.joint(name) if name in capture.joint_names else absent)
    return {name: degrees for name, degrees in angles.items() if np.isfinite(degrees).any()}


def _plots(angles: list[str]) -> list[dict[str, Any]]:
    """Describe a plot of the speed, and one for each kind of angle with a line for each side."""
    lines: dict[str, list[dict[str, str]]] = {kind: [] for kind in FIRST_ANGLES}
    for name in angles:
        side, _, rest = name.partition("_")
        kind, letter = (rest, side[0].upper()) if side in SIDES else (name, "")
        lines.setdefault(kind.removesuffix("_deg"), []).append({"side": letter, "table": name})
    pace = {"title": "Speed", "unit": " m/s", "digits": 1, "leastRange": LEAST_RANGE_M_S}
    angle = {"unit": "°", "digits": 0, "leastRange": LEAST_RANGE_DEG}
    return [pace | {"lines": [{"side": "", "table": "speed"}]}] + [
        angle | {"title": kind.replace("_", " ").capitalize(), "lines": sides} for kind, sides in lines.items() if sides
    ]
