"""How the background moves from frame to frame, with the people masked out.

Corners are followed from a key frame, not from the frame before, so errors add up only when the key frame changes
and a pan too slow to see between two frames is still seen. Lengths here are pixels of the small copy.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from monomocap.core.rows import groups
from monomocap.detect.cuts import SMALL_SIDE_PX, alignments, barely_differ, picture_area, shrinking
from monomocap.detect.homography import INLIER_PX, LEAST_CORNERS, fit_homography, moved, steadied, unexplained_px

# One corner a cell makes every vote one of area, so that a caption or a crowd cannot outvote the scenery.
CELL_PX = 24
# A bare room gives fewer corners than this, and then gets cells of half the size.
FEW_CORNERS = 70
WINDOW_PX = 15
# Subtracting the mean over this distance makes tracking blind to flicker and to changes of exposure.
LIGHT_BLUR_PX = 41
# The smaller eigenvalue of a corner that can be told from sensor noise.
WEAKEST_CORNER = 1e-4
# A patch that differs from its match by more than this share of its contrast has been covered or lost.
MISMATCH = 0.6
# Noise and compression move a fixed corner by less than this; slower motion is reported once it adds up to it.
STILL_PX = 0.35
# Below this the median of all fixed corners is noise, and is not carried over to the next key frame.
NOISE_PX = 0.08
# The camera is still while the fixed corners are this share of those that agree on any motion: more than captions
# cover, and less than a crowd or a treadmill leaves free.
STILL_SHARE = 0.35
# The key frame is renewed when fewer than this share of its corners agree, or when the view has moved this far:
# by then they crowd on one side, and new scenery has come in on the other.
KEY_SHARE = 0.6
KEY_REACH_PX = 48
# When fewer than this share agree, the picture has moved further than the tracker reaches.
LOST_SHARE = 0.33
# Hair, clothes and hands reach this share of a person's size beyond the joints.
BODY_MARGIN = 0.12
# A camera at rest is measured only this seldom, as long as its picture barely changes.
REST_FRAMES = 4
# A shot that never moves further than this (a fifth of a degree) was filmed from a tripod that someone touched.
BUMP_PX = 1.5


@dataclass
class _KeyFrame:
    grey: np.ndarray
    detail: np.ndarray
    corners: np.ndarray
    """(N, 2)"""
    contrast: np.ndarray
    """(N,) mean absolute detail around each corner."""
    to_latest: np.ndarray
    """(3, 3) homography to the latest frame, as it was reported."""
    unexplained: float = 0.0
    """The parallax reported since this frame."""


@dataclass(frozen=True)
class _Motion:
    key_serves: bool
    step: np.ndarray | None = None
    """(3, 3) homography from the frame before; None if the camera is still or the background was lost."""
    parallax: float = 0.0
    lag: np.ndarray | None = None
    """(2,) motion that was seen but is too small to report yet."""


class Background:
    """Follows one recording: call `update` for each frame, and at the end `result`."""

    def __init__(self, image_size: tuple[int, int]) -> None:
        self._small_size, self._from_small = shrinking(image_size)
        self._key: _KeyFrame | None = None
        self._at_rest: tuple[np.ndarray, int] | None = None  # the last measured frame and its number, if it was still
        self._steps: dict[int, np.ndarray] = {}
        self._parallax: list[float] = []
        self._shots: list[int] = []

    def update(self, grey: np.ndarray, people_keypoints: np.ndarray, shot: int) -> None:
        """Measure a frame's `small_grey`, ignoring its people: (N, K, 3) pixels of the image, NaN where absent."""
        key = self._key if self._shots[-1:] == [shot] else None
        self._shots.append(shot)
        if key is not None and self._at_rest is not None:
            measured, at = self._at_rest
            if len(self._shots) - at < REST_FRAMES and barely_differ(measured, grey):
                self._parallax.append(0)
                return
        scale = 1 / self._from_small.diagonal()[:2]
        detail = cv2.addWeighted(grey, 1, cv2.blur(grey, (LIGHT_BLUR_PX, LIGHT_BLUR_PX)), -1, 128)
        free = _scenery(grey.shape, people_keypoints[..., :2] * scale)
        motion = _measure(key, grey, detail, free) if key is not None else _Motion(key_serves=False)
        self._at_rest = (grey, len(self._shots)) if motion.key_serves and motion.step is None else None
        if motion.step is not None:
            self._steps[len(self._parallax)] = motion.step / np.cbrt(np.linalg.det(motion.step))
        self._parallax.append(motion.parallax / scale[0])
        if not motion.key_serves:
            self._key = _key_frame(grey, detail, free, motion.lag)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (T, 3, 3) homographies from the frame before and (T,) parallax, in the full image's pixels."""
        parallax = np.array(self._parallax, np.float32)
        homographies = np.tile(np.eye(3), (len(parallax), 1, 1))
        moving, steps = np.array(list(self._steps), int), np.reshape(list(self._steps.values()), (-1, 3, 3))
        for _, rows in groups(np.array(self._shots, int)[moving]):
            if _leaves_its_place(steps[rows], self._small_size):
                homographies[moving[rows]] = self._from_small @ steps[rows] @ np.linalg.inv(self._from_small)
            else:
                parallax[moving[rows]] = 0
        return homographies, parallax


def _leaves_its_place(steps: np.ndarray, size: tuple[int, int]) -> bool:
    start = points = np.array([(0.2, 0.2), (0.2, 0.8), (0.8, 0.2), (0.8, 0.8)]) * size
    for step in steps:
        points = moved(step, points)
        if np.hypot(*(points - start).T).mean() > BUMP_PX:
            return True
    return False


def _scenery(shape: tuple[int, ...], people: np.ndarray) -> np.ndarray:
    """Return an (H, W) mask that is 0 on and around (N, K, 2) people and 1 elsewhere."""
    mask = np.ones(shape, np.uint8)
    for joints in people:
        joints = joints[np.isfinite(joints).all(-1)].clip(-SMALL_SIDE_PX, 2 * SMALL_SIDE_PX)
        if len(joints):
            hull = cv2.convexHull(joints.astype(np.int32))
            margin = BODY_MARGIN * np.ptp(joints, axis=0).max() + WINDOW_PX / 2
            cv2.fillConvexPoly(mask, hull, 0)
            cv2.polylines(mask, [hull], True, 0, round(2 * margin))
    return mask


def _best_in_cells(strength: np.ndarray, cell_px: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (N,) x and y of the strongest corner in every cell that has one."""
    rows, columns = np.array(strength.shape) // cell_px
    cells = strength.reshape(rows, cell_px, columns, cell_px).swapaxes(1, 2).reshape(rows, columns, -1)
    row, column = np.nonzero(cells.max(-1) > WEAKEST_CORNER)
    down, across = np.divmod(cells.argmax(-1)[row, column], cell_px)
    return column * cell_px + across, row * cell_px + down


def _key_frame(grey: np.ndarray, detail: np.ndarray, free: np.ndarray, lag: np.ndarray | None) -> _KeyFrame:
    """Pick the best corner of every cell. The (2,) `lag` of a slow pan is carried over, or it would be lost."""
    area, margin = picture_area(grey), WINDOW_PX // 2 + 1
    strength = np.zeros(-(-np.array(grey.shape) // CELL_PX) * CELL_PX, np.float32)
    inner = (cv2.cornerMinEigenVal(detail, 7) * free)[area][margin:-margin, margin:-margin]
    strength[: grey.shape[0], : grey.shape[1]][area][margin:-margin, margin:-margin] = inner
    x, y = _best_in_cells(strength, CELL_PX)
    if len(x) < FEW_CORNERS:
        x, y = _best_in_cells(strength, CELL_PX // 2)
    contrast = cv2.blur(cv2.absdiff(detail, np.full_like(detail, 128)), (WINDOW_PX, WINDOW_PX))[y, x]
    to_latest = np.eye(3)
    if lag is not None and np.hypot(*lag) > NOISE_PX:
        to_latest[:2, 2] = -lag
    return _KeyFrame(grey, detail, np.stack([x, y], -1).astype(np.float32), contrast, to_latest)


def _follow(
    key: _KeyFrame, guess: np.ndarray, detail: np.ndarray, free: np.ndarray, glance: bool = False
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return (M, 2) corners of the key frame, their (M, 2) places in this one, and how many were looked for.

    Undoing the `guess` first lets patches match however far the view has turned. A `glance` looks for a
    quarter of the corners, and only close to the guess.
    """
    expected = moved(guess, key.corners)
    inside = (expected >= 0) & (expected < free.shape[::-1])
    x, y = np.where(inside, expected, 0).astype(int).T
    chosen = np.flatnonzero(inside.all(1) & (free[y, x] > 0))[:: 4 if glance else 1]
    corners = key.corners[chosen]
    if not len(corners):
        return corners, corners, 0
    if not np.array_equal(guess, np.eye(3)):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        detail = cv2.warpPerspective(detail, guess, detail.shape[::-1], flags=flags, borderValue=128)
    found, status, error = cv2.calcOpticalFlowPyrLK(
        key.detail,
        detail,
        corners,
        corners.copy(),
        winSize=(WINDOW_PX, WINDOW_PX),
        maxLevel=0 if glance else 2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
    )
    good = np.where(status, error, np.inf).ravel() < MISMATCH * key.contrast[chosen] + 1
    return corners[good], moved(guess, found.reshape(-1, 2)[good]), len(corners)


def _measure(key: _KeyFrame, grey: np.ndarray, detail: np.ndarray, free: np.ndarray) -> _Motion:
    """Compare a frame with the key frame, and move the key frame's record on to it."""
    if len(key.corners) < LEAST_CORNERS:
        return _Motion(key_serves=False)
    before = key.to_latest
    corners, places, sought = _follow(key, before, detail, free, glance=True)
    fixed = np.hypot(*(places - moved(before, corners)).T) < STILL_PX
    if fixed.sum() >= max(KEY_SHARE * sought, LEAST_CORNERS / 2):
        return _Motion(key_serves=True)

    corners, places, sought = _follow(key, before, detail, free)
    shifts = places - moved(before, corners)
    fixed = np.hypot(*shifts.T) < STILL_PX
    homography, agreeing = fit_homography(corners, places)
    if fixed.sum() >= max(STILL_SHARE * max(agreeing, LOST_SHARE * sought), LEAST_CORNERS / 3):
        near = np.hypot(*shifts.T) < INLIER_PX
        return _Motion(near.sum() >= KEY_SHARE * len(key.corners), lag=np.median(shifts[fixed], 0))

    guesses = alignments(key.grey, grey)
    while agreeing < LOST_SHARE * sought and (guess := next(guesses, None)) is not None:
        pairs = _follow(key, guess, detail, free)[:2]
        if (fit := fit_homography(*pairs))[1] > agreeing:
            (corners, places), (homography, agreeing) = pairs, fit
    if homography is None:
        return _Motion(key_serves=False)
    # After a leap, corners on floorboards or tiles may have caught hold of their neighbours.
    if np.median(np.hypot(*(places - moved(before, corners)).T)) > WINDOW_PX / 2:
        pairs = _follow(key, homography, detail, free)[:2]
        if (fit := fit_homography(*pairs))[0] is not None:
            (corners, places), homography, agreeing = pairs, fit[0], fit[1]

    # Parallax grows with the distance from the key frame and noise does not, so only the growth is reported.
    parallax = max(unexplained_px(homography, corners, places) - key.unexplained, 0)
    key.unexplained += parallax
    key.to_latest = steadied(homography, corners, places, grey.shape[::-1])
    near = np.median(np.hypot(*(places - corners).T)) < KEY_REACH_PX
    serves = near and agreeing >= KEY_SHARE * len(key.corners)
    return _Motion(serves, key.to_latest @ np.linalg.inv(before), parallax)
