"""Made-up captures that are hard to export: wild poses, and people who come and go."""

import numpy as np
from figures import make_capture, two_walkers, walker
from scipy.spatial.transform import Rotation

from monomocap.core import BODY
from monomocap.core.skeleton import SIDES, both


def standing(frames=1):
    """Return (T, J, 3) joints of someone at the origin who faces +Y with straight, hanging limbs."""
    pose = walker(np.zeros(frames), (0, 0), 0, stride=0)
    for side in SIDES:
        pose = turned(pose, f"{side}_elbow", "x", -np.degrees(0.35))
        pose = turned(pose, f"{side}_knee", "x", np.degrees(0.05))
        pose = turned(pose, f"{side}_ankle", "x", -np.degrees(0.05))
    return pose


def _beyond(joint):
    return [name for parent, child in BODY.edges if parent == joint for name in (child, *_beyond(child))]


def turned(pose, pivot, axes, degrees, joints=None):
    """Turn joints, by default all beyond `pivot`, about it by Euler angles in the world's axes, one set or T."""
    moving, centre = BODY.indices(joints or _beyond(pivot)), pose[:, [BODY.index(pivot)]]
    turns = Rotation.from_euler(axes, np.reshape(degrees, (-1, len(axes))), degrees=True).as_matrix()
    result = pose.copy()
    result[:, moving] = centre + (pose[:, moving] - centre) @ turns.swapaxes(1, 2)
    return result


def acrobat(times, seed=0):
    """Return (T, J, 3) joints of someone who tumbles and swings every bone, the spine and the shoulders included."""
    random, pose = np.random.default_rng(seed), standing(len(times))

    def wave(degrees):
        return degrees * np.sin(np.outer(times, random.uniform(1, 3, 3)) + random.uniform(0, 6, 3))

    for pivot, degrees in {"ankle": 25, "knee": 60, "hip": 60, "elbow": 70, "shoulder": 100}.items():
        for joint in both(pivot):
            pose = turned(pose, joint, "xyz", wave(degrees))
    for joint in both("shoulder"):
        pose = turned(pose, "neck", "xyz", wave(15), [joint, *_beyond(joint)])
    pose = turned(pose, "neck", "xyz", wave(35), ["head_top", "nose", *both("ear")])
    pose = turned(pose, "spine", "xyz", wave(25))
    pose = turned(pose, "pelvis", "xyz", wave(25), ["spine", *_beyond("spine")])
    return turned(pose, "pelvis", "xyz", np.outer(times - times[0], (150, 40, 220))) + np.array([0.5, 4, 0.5])


def comings_and_goings(times=None):
    """A tumbler, a walker who is away in frames 20 to 29, and one who is there from 15 to 49. Time starts at 100 s."""
    times = 100 + np.arange(60) / 30 if times is None else times
    away, late = two_walkers(times)
    away[20:30] = late[:15] = late[50:] = np.nan
    return make_capture([acrobat(times), away, late], times)
