"""Made-up walkers with exactly known joints, for tests that must run without any recording."""

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, Camera, Capture, Keypoints

CAMERA = Camera.from_fov(65, (1280, 720))
STRIDE_S = 1.1


def _swing(angle, length):
    """A bone that hangs down at angle 0 and points forwards (+Y) at a quarter turn."""
    return length * np.stack([0 * angle, np.sin(angle), -np.cos(angle)], -1)


def walker(times, start=(0.0, 5.0), heading_deg=90.0, height=1.7, stride=1.0, phase=0.0):
    """Return (T, J, 3) world joints of someone who walks along `heading_deg` (0 is +Y, 90 is -X).

    The lower foot stays where it is on the floor. With `stride=0` the person stands still.
    """
    cycle = 2 * np.pi * (np.asarray(times, float) / STRIDE_S + phase)
    joints = {"pelvis": (0, 0, 0), "spine": (0, -0.01, 0.25), "neck": (0, 0, 0.52), "head_top": (0, 0.02, 0.79)}
    joints["nose"] = (0, 0.12, 0.64)
    for side, sign in (("left", -1), ("right", 1)):
        thigh = stride * (0.08 + 0.36 * sign * np.sin(cycle))
        bend = stride * 0.9 * np.maximum(sign * np.cos(cycle + 0.5), 0) ** 2 + 0.05
        arm = -stride * 0.3 * sign * np.sin(cycle)
        hip, shoulder = np.array([sign * 0.1, 0, 0]), np.array([sign * 0.175, 0, 0.48])
        knee, elbow = hip + _swing(thigh, 0.42), shoulder + _swing(arm, 0.28)
        ankle = knee + _swing(thigh - bend, 0.41)
        parts = {"hip": hip, "knee": knee, "ankle": ankle, "shoulder": shoulder, "elbow": elbow}
        parts |= {"wrist": elbow + _swing(arm + 0.35, 0.25), "ear": (sign * 0.075, 0.01, 0.66)}
        parts |= {"heel": ankle + np.array([0, -0.05, -0.06]), "big_toe": ankle + np.array([0, 0.16, -0.06])}
        joints |= {f"{side}_{part}": point for part, point in parts.items()}
    pose = np.stack([np.broadcast_to(joints[name], (len(cycle), 3)) for name in BODY.names], 1) * height / 1.7
    heels = pose[:, BODY.indices(["left_heel", "right_heel"])]
    lower = heels[..., 2].argmin(1)
    steps = np.diff(heels[..., 1], axis=0, prepend=heels[:1, :, 1])[np.arange(len(cycle)), lower]
    pose[..., 1] -= np.cumsum(steps)[:, None]
    pose[..., 2] += 0.02 - heels[..., 2].min(1)[:, None]
    return pose @ Rotation.from_euler("z", heading_deg, degrees=True).as_matrix().T + (*start, 0)


def world_to_camera(height=1.5, pitch_deg=8.0):
    """Return the (4, 4) transform of a camera above the origin that looks along +Y and down by `pitch_deg`."""
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("x", 90 + pitch_deg, degrees=True).as_matrix()
    transform[:3, 3] = transform[:3, :3] @ (0, 0, -height)
    return transform


def two_walkers(times):
    return [walker(times, (1.5, 5), 90), walker(times, (-2, 7), -80, height=1.8, phase=0.3)]


def make_capture(people=None, times=None):
    """Put (T, J, 3) walkers into a capture; frames in which a walker is NaN get no row."""
    times = np.arange(60) / 30 if times is None else np.asarray(times, float)
    people = two_walkers(times) if people is None else people
    dense = np.stack(people, 1) if people else np.zeros((len(times), 0, len(BODY), 3))
    frame, slot = np.nonzero(np.isfinite(dense).all((2, 3)))
    heights = np.array([np.nanmax(person[..., 2]) for person in people])
    return Capture(
        positions=dense[frame, slot],
        frame=frame,
        person=slot + 1,
        observed=np.ones((len(frame), len(BODY)), bool),
        joint_uncertainty=np.full((len(frame), len(BODY)), 0.08),
        distance_uncertainty=np.full(len(frame), 0.4),
        height=heights[slot],
        timestamps=times,
        shot=np.zeros(len(times), int),
        joint_names=BODY.names,
        world_to_camera=np.tile(world_to_camera(), (len(times), 1, 1)),
        intrinsics=np.tile(CAMERA.intrinsics, (len(times), 1, 1)),
        image_size=CAMERA.image_size,
        distortion=CAMERA.distortion,
    )


def film(capture, identities=False):
    """Return the exact keypoints that the capture's camera sees."""
    pixels = CAMERA.project(capture.points_camera())
    keypoints = np.concatenate([pixels, np.full_like(pixels[..., :1], 0.9)], -1)
    person = capture.person if identities else None
    return Keypoints(keypoints, capture.frame, capture.timestamps, capture.joint_names, capture.image_size, person)
