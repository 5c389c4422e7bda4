"""Where the 3D view of the viewer and the overlay looks from, so that the action fills it."""

from dataclasses import dataclass

import numpy as np

from monomocap.core import BODY, Capture
from monomocap.core.rows import groups
from monomocap.core.skeleton import both
from monomocap.export.measure import UP

FACE = ("nose", *both("ear"))
# Most detectors lack these joints, so a line to one counts as seen if its start was.
RARELY_DETECTED = ("spine", "head_top")
# The eye is beside and above the recording camera: near enough to match the footage, far enough to show depth.
TURN_RAD, RISE_RAD = np.radians([26, 19])
# The eye's distance in radii of the action, which gives the perspective of a portrait lens.
EYE_RADII = 4.0
# People further than this many times the usual distance are background, and may fall outside the view.
BACKGROUND_DISTANCES = 2.4
# Action within this radius is shown from one place. The view follows wider action, smoothed over `FOLLOW_S`.
STILL_RADIUS_M = 5.0
FOLLOW_S = 2.0
# One person standing still needs this much floor around them.
LEAST_RADIUS_M = 2.5
# The recording camera is kept in view only if it is this near in radii; otherwise the people would be tiny.
CAMERA_RADII = 2.6
# Room around the action for name tags and buttons.
MARGIN = 1.22
# An empty shot looks at a spot this far before the camera.
EMPTY_DISTANCE_M = 4.0
# More rows than this do not change a framing.
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Framing:
    """How one shot is shown. Lengths are metres."""

    eye: np.ndarray
    """(3,) from the point looked at."""
    half_size: np.ndarray
    """(2,) half the width and height that must be in view, at that point's distance."""
    radius: float
    """Of the action on the floor."""


def camera_positions(capture: Capture) -> np.ndarray:
    """Return the recording camera's (T, 3) place in the world."""
    return -np.einsum("tji,tj->ti", capture.world_to_camera[:, :3, :3], capture.world_to_camera[:, :3, 3])


def roots(capture: Capture) -> np.ndarray:
    """Return (R, 3) points that stand for people: the pelvis, or the middle of the joints that the capture has."""
    if "pelvis" in capture.joint_names:
        return capture.joint("pelvis")
    return capture.positions.sum(1) / max(len(capture.joint_names), 1)


def shot_numbers(capture: Capture) -> np.ndarray:
    """Count the (T,) frames' shots from 0."""
    return np.cumsum(np.diff(capture.shot, prepend=capture.shot[:1]) != 0)


def drawn_bones(capture: Capture) -> list[list[int]]:
    """Return each line of a skeleton as its two joints and the joint that says if it was seen. The face is dots."""
    place = {name: index for index, name in enumerate(capture.joint_names)}
    edges = [(a, b) for a, b in BODY.edges if a in place and b in place and b not in FACE]
    return [[place[a], place[b], place[a if b in RARELY_DETECTED else b]] for a, b in edges]


def view_axes(eye: np.ndarray) -> np.ndarray:
    """Return the (3, 3) rows right, down and forward of a level view from the offset `eye` towards its origin."""
    forward = -eye / np.linalg.norm(eye)
    right = np.cross(forward, UP)
    right /= np.linalg.norm(right)
    return np.stack([right, np.cross(forward, right), forward])


def stage(capture: Capture) -> tuple[np.ndarray, list[Framing]]:
    """Return the (T, 3) point to look at, and a framing for each of `shot_numbers`."""
    shot, cameras, places = shot_numbers(capture), camera_positions(capture), roots(capture)
    usable = np.flatnonzero(np.isfinite(capture.positions).all((1, 2)))
    rows_by_shot = {number: usable[rows] for number, rows in groups(shot[capture.frame[usable]])}
    targets, framings, fps = np.zeros((len(shot), 3)), [], capture.fps
    for number, frames in groups(shot):
        if (rows := rows_by_shot.get(number)) is not None:
            distance = np.linalg.norm(places[rows] - cameras[capture.frame[rows]], axis=1)
            rows = rows[distance <= BACKGROUND_DISTANCES * np.median(distance)]
            centres = _centres(places[rows], capture.frame[rows] - frames[0], len(frames), fps)
            rows = rows[:: 1 + len(rows) // SAMPLE_ROWS]
            bodies = np.concatenate([capture.positions[rows], places[rows, None] * (1, 1, 0)], 1)
            bodies -= centres[capture.frame[rows] - frames[0], None]
        else:
            centres = (cameras[frames] + EMPTY_DISTANCE_M * capture.world_to_camera[frames, 2, :3]) * (1, 1, 0)
            bodies = np.zeros((1, 1, 3))
        shift, framing = _frame(bodies.reshape(-1, 3), np.median(cameras[frames] - centres, axis=0))
        targets[frames] = centres + shift
        framings.append(framing)
    return targets, framings


def _centres(places: np.ndarray, frame: np.ndarray, frames: int, fps: float) -> np.ndarray:
    """Return the (T, 3) middle of the action in a shot, given people's (N, 3) places in the frames (N,)."""
    low, high = np.percentile(places, [2, 98], axis=0)
    if np.linalg.norm(high - low) / 2 <= STILL_RADIUS_M:
        return np.tile((low + high) / 2, (frames, 1))
    occupied, slot, counts = np.unique(frame, return_inverse=True, return_counts=True)
    reach = min(round(2 * FOLLOW_S * fps), frames)
    window = np.hanning(2 * reach + 3)[1:-1]
    paths = (np.interp(np.arange(-reach, frames + reach), occupied, np.bincount(slot, x) / counts) for x in places.T)
    return np.stack([np.convolve(path, window / window.sum(), "valid") for path in paths], 1)


def _frame(points: np.ndarray, camera: np.ndarray) -> tuple[np.ndarray, Framing]:
    """Frame (N, 3) points and the (3,) camera. Return the (3,) point to look at, and the framing."""
    radius = max(float(np.percentile(np.linalg.norm(points, axis=1), 98)), LEAST_RADIUS_M)
    bearing = np.arctan2(camera[1], camera[0]) + TURN_RAD
    eye = EYE_RADII * radius * np.array([np.cos(bearing), np.sin(bearing), np.tan(RISE_RAD)])
    axes, distance = view_axes(eye), np.linalg.norm(eye)

    def in_view(world: np.ndarray) -> np.ndarray:
        local = (world - eye) @ axes.T
        return local[..., :2] / local[..., 2:] * distance

    low, high = np.percentile(in_view(points), [0.5, 99.5], axis=0)
    if np.linalg.norm(camera) <= CAMERA_RADII * radius:
        low, high = np.minimum(low, in_view(camera)), np.maximum(high, in_view(camera))
    half_size = MARGIN * np.maximum((high - low) / 2, LEAST_RADIUS_M / 2)
    return (low + high) / 2 @ axes[:2], Framing(eye, half_size, radius)
