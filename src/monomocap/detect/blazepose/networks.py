"""BlazePose's two networks: the finder proposes circles in a tile, and the landmarker finds the pose in a circle."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from monomocap.core.skeleton import both
from monomocap.detect.blazepose.crops import JOINTS, crop_to_image, paint_out, silhouette, transformed
from monomocap.detect.blazepose.pose import Pose
from monomocap.detect.blazepose.runtime import Network
from monomocap.read.picture import Picture

# The outputs that we use of each, and its levels of black and white.
FINDER = ("Identity", "Identity_1"), (-1.0, 1.0)
LANDMARKER = ("Identity", "Identity_1", "Identity_3"), (0.0, 1.0)
TILE_SIZE = 224
CROP_SIZE = 256
# The landmarker was trained on crops this many times as wide as the body's circle.
CROP_MARGIN = 1.25
# Of two people who overlap, one whose quality is this much higher is taken to be in front.
CLEARER = 0.05

_FACE = ("nose", *(f"{side}_eye{end}" for side in ("left", "right") for end in ("_inner", "", "_outer")))
_POINTS = (
    *_FACE,
    *both("ear", "mouth", "shoulder", "elbow", "wrist", "pinky", "index", "thumb"),
    *both("hip", "knee", "ankle", "heel", "big_toe"),
    "circle_centre",
    "circle_top",
)
_KEPT = [_POINTS.index(name) for name in (*JOINTS.names, "circle_centre", "circle_top")]

# The cells of a heatmap, about the regressed point, that refine it.
_WINDOW = np.mgrid[-5:6, -5:6].reshape(2, -1).T
# Between these peaks the heatmap takes over from the regressed point. A blend, unlike a switch, adds no jitter.
TRUSTED_PEAKS = (0.1, 0.3)


def _anchors() -> np.ndarray:
    """Return the finder's (2254, 2) anchors in pixels of a tile."""
    grids = []
    for cells, repeats in ((28, 2), (14, 2), (7, 6)):
        centres = (np.arange(cells) + 0.5) * TILE_SIZE / cells
        grids.append(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2).repeat(repeats, 0))
    return np.concatenate(grids)


_ANCHORS = _anchors()


def find_circles(
    finder: Network, image: Picture, tile: np.ndarray, known: Sequence[Pose], least_score: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return (N, 2, 2) circles and their (N,) scores for the people in a tile, other than the known ones."""
    to_image = crop_to_image(tile, TILE_SIZE)
    crop = image.cut(to_image, (TILE_SIZE, TILE_SIZE))
    paint_out(crop, silhouette([pose.body for pose in known], to_image, TILE_SIZE))
    boxes, logits = finder(crop)
    scores = expit(logits[:, 0])
    left = np.flatnonzero(scores > least_score)
    circles, best = [], []
    points = boxes.reshape(-1, 6, 2)  # the face's centre and size, the body's circle, and the upper body's
    while len(left):
        first = left[scores[left].argmax()]
        faces = points[left, 0] + _ANCHORS[left] - points[first, 0] - _ANCHORS[first]
        same = np.linalg.norm(faces, axis=-1) <= abs(points[first, 1, 0]) / 2
        group, left = left[same], left[~same]
        circles.append(np.average(points[group, 2:4] + _ANCHORS[group, None], 0, scores[group]))
        best.append(scores[first])
    return transformed(np.reshape(circles, (-1, 2, 2)) - 0.5, to_image), np.array(best)


def find_pose(
    landmarker: Network,
    image: Picture,
    circle: np.ndarray,
    others: Sequence[Pose] = (),
    own: Pose | None = None,
    mirror: bool = False,
) -> Pose:
    """Find the pose in a circle, with the `others` painted out except where they lie behind its `own` last pose."""
    to_image = crop_to_image(circle, CROP_SIZE, CROP_MARGIN, mirror)
    crop = image.cut(to_image, (CROP_SIZE, CROP_SIZE))
    hidden = silhouette([pose.body for pose in others], to_image, CROP_SIZE)
    if own and hidden.any():
        hidden[silhouette([own.body], to_image, CROP_SIZE) > 0] = 0
        in_front = [pose.body for pose in others if pose.quality > own.quality + CLEARER]
        hidden |= silhouette(in_front, to_image, CROP_SIZE)
    paint_out(crop, hidden)
    values, presence, heatmaps = landmarker(crop)
    values = values.reshape(-1, 5)[_KEPT]  # x, y, depth, and the logits of being visible and of being in the crop
    points, peaks = _refined(values[:, :2], heatmaps)
    points = transformed(points - 0.5, to_image)
    pose = Pose(points[:-2], points[-2:], peaks[:-2], expit(values[:-2, 3]), float(presence[0]), np.array(image.size))
    return pose.swapped() if mirror else pose


def _refined(points: np.ndarray, heatmaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move (P, 2) regressed points to the centre of the heat about them; also return the (P,) peaks of that heat."""
    size = heatmaps.shape[-1]
    stride = CROP_SIZE / size
    cells = np.round(points / stride).astype(int)[:, None] + _WINDOW
    x, y = np.moveaxis(cells.clip(0, size - 1), -1, 0)
    heat = expit(heatmaps[np.array(_KEPT)[:, None], y, x]) * ((cells >= 0) & (cells < size)).all(-1)
    peaks = heat.max(-1)
    weights = np.square(heat)[..., None] + 1e-12
    centres = (weights * cells).sum(1) / weights.sum(1) * stride
    trust = np.interp(peaks[:, None], TRUSTED_PEAKS, (0, 1))
    return points + trust * (centres - points), peaks
