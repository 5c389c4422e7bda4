"""A folder of motion files as a data set: seeded scenes, composed from the motion that training holds out."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monomocap.core import BODY
from monomocap.core.extras import needing_extras
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.evaluation.recording import Recording

# Two lifters meet the same scenes, so this many are enough to compare them.
SCENES, PEOPLE, FRAMES = 40, 2, 90
FILMING = {
    "fov_deg": (50, 80),
    "camera_height_m": (0.8, 3),
    "distance_m": (3, 8),
    "roll_deg": 10,
    "translation_m": 1.5,
    "rotation_deg": 180,
    "ground_shift_m": (0,),
    "ground_tilt_deg": (0,),
    "noise": "detector",
}
"""Everyday cameras and a detector's faults. No recipe can change them."""
# Someone who shows fewer limb joints than this is not scored: a few wild guesses would decide every mean.
LEAST_JOINTS = 6
# With more files than this, the table has a line for each subject instead.
MOST_FILES = 10


def read(folder: Path, training: bool, cameras: tuple[int, ...]) -> Iterator[Recording]:
    """Compose the same number of scenes for each line of the table."""
    with needing_extras():
        from monomocap.synthesis.motion.clips import FPS, Motion
        from monomocap.synthesis.motion.folder import read_motion
        from monomocap.synthesis.motion.held_out import split_motion
        from monomocap.synthesis.scenes.filming import film
        from monomocap.synthesis.scenes.options import SceneOptions

    split, options = split_motion(read_motion(folder)), SceneOptions.model_validate(FILMING)
    clips = split.training if training else split.held_out
    lines = defaultdict(list)
    for clip in clips:
        lines[clip.name if len(clips) <= MOST_FILES else clip.subject].append(clip)
    for index, (line, own) in enumerate(lines.items()):
        motion = Motion(own)
        for number in range(-(-SCENES // len(lines))):
            detected, truth = film(np.random.default_rng([index, number]), motion, options, PEOPLE, FRAMES)
            camera, points = truth.camera(), truth.points_camera()
            valid = truth.observed[:, BODY.indices(LIMB_JOINTS)].sum(1) >= LEAST_JOINTS
            rows = (truth.frame, truth.person, points, camera.project(points), valid)
            name = f"{line}/scene_{number + 1:04}"
            yield Recording(name, line, own[0].subject, camera, FPS, FRAMES, BODY.names, *rows, detected=detected)
