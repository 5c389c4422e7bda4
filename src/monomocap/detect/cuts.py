"""Whether two small grey frames show one scene, and roughly how the second lies on the first."""

from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from monomocap.read.picture import Picture

# Enough to follow the background to a fiftieth of a degree, in a millisecond or two.
SMALL_SIDE_PX = 480
# At a cut, less than this share of the picture carries on, and much less than in the frames just before.
CUT_LIKENESS = 0.3
CUT_DROP = 0.45
# Frames barely differ if less than this share of their pixels changes by more than noise does.
FEW_PIXELS, NOISE_LEVELS = 0.1, 4
# Frames are compared at a quarter of their small size, where noise, blur and a little parallax vanish.
THUMBNAIL_SCALE = 0.25
BLOCK_PX = 8
# Grey levels of contrast below which a block is blank, and of brightness within which two blank blocks agree.
BLANK_CONTRAST = 3.0
BLANK_DIFFERENCE = 12.0
# The vote of a blank block: enough that a dancer before a bare wall is no cut.
BLANK_WEIGHT = 0.15
# Blocks of unrelated pictures seldom correlate this well, and those of one scene nearly always do.
BLOCK_CORRELATION = 0.8
# When this share of the blocks agrees there is no cut, and no need to look for a better alignment.
SAME_SCENE = 0.5
# A match over less of the picture than this may be chance.
LEAST_OVERLAP = 0.4
# No lens zooms by more than this between two frames; an editor's jump to a closer view does.
LARGEST_ZOOM = 1.3
# Rows and columns that never get brighter than this are bars around the picture.
BAR_LEVEL = 12
# Descriptors matched between unrelated pictures give a handful of consistent pairs at most.
LEAST_MATCHES = 12
# Room for the perspective that a shift, turn and scale leave out.
MATCH_PX = 5.0


def shrinking(image_size: tuple[int, int]) -> tuple[tuple[int, int], np.ndarray]:
    """Return the width and height of an image's small copy, and the (3, 3) map from its pixels to the image's."""
    scale = min(SMALL_SIDE_PX / max(image_size), 1)
    width, height = (max(round(side * scale), 1) for side in image_size)
    x, y = image_size[0] / width, image_size[1] / height
    return (width, height), np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def small_grey(picture: Picture) -> np.ndarray:
    """Return the (H, W) small copy in which cuts and the background's motion are found."""
    size, to_image = shrinking(picture.size)
    return picture.cut_grey(to_image[:2], size)


class Cuts:
    """Finds the cuts of one recording."""

    def __init__(self) -> None:
        self._grey: np.ndarray | None = None
        self._recent_likeness = deque([1.0], maxlen=2)

    def is_cut(self, grey: np.ndarray) -> bool:
        """Take the next frame's `small_grey` and say whether it starts a new shot. The first frame does not."""
        before, self._grey = self._grey, grey
        if before is None:
            return False
        alike = 1.0 if barely_differ(before, grey) else likeness(before, grey)
        cut = alike < min(CUT_LIKENESS, CUT_DROP * max(self._recent_likeness))
        self._recent_likeness.append(alike)
        return cut


def barely_differ(before: np.ndarray, after: np.ndarray) -> bool:
    """Say, at little cost, whether two (H, W) frames are the same but for noise and a few moving people."""
    return int(np.count_nonzero(cv2.absdiff(before, after) > NOISE_LEVELS)) < FEW_PIXELS * before.size


def picture_area(grey: np.ndarray) -> tuple[slice, slice]:
    """Return the rows and columns of (H, W) inside any black bars; all of them if the frame is black."""
    rows, columns = (np.flatnonzero(grey.max(axis) > BAR_LEVEL) for axis in (1, 0))
    if len(rows) == 0:
        return slice(None), slice(None)
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def likeness(before: np.ndarray, after: np.ndarray) -> float:
    """Return the share of two (H, W) frames that agrees, once the camera's motion is allowed for."""
    first, second = _thumbnail(before), _thumbnail(after)
    area = picture_area(np.maximum(first, second))
    if min(first[area].shape) < BLOCK_PX:
        return 1.0
    best = _agreement(first[area], second[area])
    shrink = np.diag([THUMBNAIL_SCALE, THUMBNAIL_SCALE, 1])
    guesses = alignments(before, after)
    while best < SAME_SCENE and (homography := next(guesses, None)) is not None:
        small = shrink @ homography @ np.linalg.inv(shrink)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        moved = cv2.warpPerspective(second, small, second.shape[::-1], flags=flags, borderValue=np.nan)
        best = max(best, _agreement(first[area], moved[area]))
    return best


def alignments(before: np.ndarray, after: np.ndarray) -> Iterator[np.ndarray]:
    """Yield (3, 3) guesses at the homography between two (H, W) frames that may lie far apart, cheapest first."""
    first, second = _thumbnail(before), _thumbnail(after)
    area = picture_area(np.maximum(first, second))
    first, second = first[area], second[area]
    if min(first.shape) < BLOCK_PX:
        return
    # A shift found by phase survives the blur of a whip pan, which leaves no corners.
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    (x, y), _ = cv2.phaseCorrelate((first - first.mean()) * window, (second - second.mean()) * window)
    yield np.array([[1, 0, x / THUMBNAIL_SCALE], [0, 1, y / THUMBNAIL_SCALE], [0, 0, 1]])

    orb = cv2.ORB.create(nlevels=3, edgeThreshold=16, fastThreshold=10)
    (corners, codes), (new_corners, new_codes) = (orb.detectAndCompute(grey, None) for grey in (before, after))
    if min(len(corners), len(new_corners)) < LEAST_MATCHES:
        return
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(codes, new_codes)
    pairs = np.array([(corners[match.queryIdx].pt, new_corners[match.trainIdx].pt) for match in matches], np.float32)
    if len(pairs) >= LEAST_MATCHES:
        start, end = pairs.swapaxes(0, 1).copy()
        affine, inliers = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=MATCH_PX)
        if inliers.sum() >= LEAST_MATCHES and 1 / LARGEST_ZOOM < np.hypot(*affine[0, :2]) < LARGEST_ZOOM:
            yield np.vstack([affine, [0, 0, 1]])


def _thumbnail(grey: np.ndarray) -> np.ndarray:
    size = np.maximum(np.array(grey.shape[::-1]) * THUMBNAIL_SCALE, 1).astype(int).tolist()
    # Averaging by a whole factor is several times quicker.
    whole = grey[: round(size[1] / THUMBNAIL_SCALE), : round(size[0] / THUMBNAIL_SCALE)]
    return cv2.resize(whole, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The share of blocks that look alike in spite of a change of light. NaN marks what `second` does not show."""
    rows, columns = np.array(first.shape) // BLOCK_PX
    pair = np.stack([first, second])[:, : rows * BLOCK_PX, : columns * BLOCK_PX]
    blocks = pair.reshape(2, rows, BLOCK_PX, columns, BLOCK_PX).swapaxes(2, 3).reshape(2, rows * columns, -1)
    blocks = blocks[:, np.isfinite(blocks[1]).all(-1)]
    if blocks.shape[1] < LEAST_OVERLAP * rows * columns:
        return 0.0
    brightness = blocks.mean(-1)
    blocks = blocks - brightness[..., None]
    contrast = np.sqrt(np.square(blocks).mean(-1))
    blank = contrast.max(0) < BLANK_CONTRAST
    correlated = (blocks[0] * blocks[1]).mean(-1) > BLOCK_CORRELATION * contrast.prod(0)
    # Blank walls look alike from anywhere, so they count for little, and against nothing when the light changes.
    walls = BLANK_WEIGHT * (blank & (np.abs(brightness[0] - brightness[1]) < BLANK_DIFFERENCE)).sum()
    votes = (~blank).sum() + walls
    return float(((correlated & ~blank).sum() + walls) / votes) if votes else 1.0
