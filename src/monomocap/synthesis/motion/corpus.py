"""The CMU corpus as npz files of joint positions and head rotations."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core.archives import read_arrays
from monomocap.core.body import axes, length, unit
from monomocap.core.errors import InputError
from monomocap.core.skeleton import LANDMARKS, SIDES
from monomocap.synthesis.motion.clips import Clip

_ARRAYS = ("joints", "head_rotation", "joint_names", "clip_start", "clip_name", "clip_subject", "clip_partner")
# Metres to the right, forwards and up from CMU's `head`, which is inside the skull at the height of the eyes.
FACE_M = {
    "nose": (0, 0.105, -0.035),
    "left_eye": (-0.032, 0.08, 0),
    "right_eye": (0.032, 0.08, 0),
    "left_ear": (-0.075, -0.005, -0.015),
    "right_ear": (0.075, -0.005, -0.015),
}
# The heel lies this far behind the ankle along the line from the toe, and this far below that line.
HEEL_BEHIND_M, HEEL_BELOW_M = 0.04, 0.062
# CMU's wrist marker lies on the back of the hand, which makes forearms longer than people's are.
FOREARM_SHARE = 0.91


def heel(knee: np.ndarray, ankle: np.ndarray, toe: np.ndarray) -> np.ndarray:
    """Place the (T, 3) heel, which no skeleton has a joint for, given the tip of the toe."""
    along = unit(toe - ankle)
    return ankle - HEEL_BEHIND_M * along - HEEL_BELOW_M * axes(knee - ankle, along)[:, 0]


def cmu_landmarks(joints: dict[str, np.ndarray], head_to_world: np.ndarray) -> np.ndarray:
    """Turn (T, 3) joints by the corpus's names, and (T, 3, 3) head rotations, into (T, K, 3) `LANDMARKS`."""
    points = joints | {name: joints["head"] + head_to_world @ np.array(at, np.float32) for name, at in FACE_M.items()}
    points["pelvis"] = (joints["left_hip"] + joints["right_hip"]) / 2
    points["spine"] = 0.7 * joints["spine"] + 0.3 * joints["thorax"]
    for side in SIDES:
        knee, ankle, ball, toe, elbow, wrist = (
            joints[f"{side}_{part}"] for part in ("knee", "ankle", "ball", "toe", "elbow", "wrist")
        )
        along = unit(toe - ankle)
        points[f"{side}_big_toe"] = ankle + along * (length(ball - ankle) + length(toe - ball))[:, None]
        points[f"{side}_heel"] = heel(knee, ankle, toe)
        points[f"{side}_wrist"] = elbow + FOREARM_SHARE * (wrist - elbow)
    return np.stack([points[name] for name in LANDMARKS.names], 1, dtype=np.float32)


def read_corpus(path: Path) -> list[Clip]:
    """Read one file of the corpus. Our own results, which lie beside the BVH files that we export, hold no clips."""
    arrays = read_arrays(path)
    if "format_version" in arrays:
        return []
    if missing := [name for name in _ARRAYS if name not in arrays]:
        raise InputError(f"{path}: not a motion corpus; it lacks the arrays {', '.join(missing)}")
    joints = dict(zip(arrays["joint_names"].tolist(), arrays["joints"].swapaxes(0, 1) / np.float32(1000), strict=True))
    points = cmu_landmarks(joints, Rotation.from_quat(arrays["head_rotation"]).as_matrix().astype(np.float32))
    names = arrays["clip_name"].tolist()
    pieces = np.split(points, arrays["clip_start"][1:-1])
    return [
        Clip(name, str(subject), piece, names[partner] if partner >= 0 else None)
        for name, subject, piece, partner in zip(
            names, arrays["clip_subject"], pieces, arrays["clip_partner"], strict=True
        )
    ]
