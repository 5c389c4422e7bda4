"""Decides where to look for people who are not yet followed, on a budget of network calls for each second of video.

The finder knows people by their faces, so it gets tiles of the image. It misses most small and turned people, so the
landmarker also gets probes: circles placed where the sizes of known people say that another could stand.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from monomocap.detect.blazepose.crops import mismatch, radius, silhouette, tilt, upright
from monomocap.detect.blazepose.pose import Pose
from monomocap.read.picture import Picture

# Each size of tile as a share of the image's long side, its visits a second where the picture changes, and whether
# it is visited elsewhere too. The smallest are too many for that.
TILES = ((1, 6.0, True), (1 / 2, 3.0, True), (1 / 4, 1.2, True), (1 / 8, 0.3, False))
# Someone cut by one tile's edge is whole in the next.
TILE_OVERLAP = 0.4
# A smaller tile holds only people too small to follow.
LEAST_TILE_PX = 100
# A tile is moved and scaled by up to this share at each visit, which gives the finder a new chance.
JITTER = 0.18
# Where nothing changes, tiles are visited at this share of their rate, and at the start of a shot at the larger one.
IDLE_SHARE, EARLY_SHARE, EARLY_S = 0.04, 0.3, 2.0
# The budget when the search is calm, and when it is eager: for about this long after anyone has turned up.
TILES_PER_SECOND, PROBES_PER_SECOND, EAGER_S = (3, 24), (1.5, 16), 1.5
# In a crowd there are usually more people, and the search stays eager.
FEW_TO_CROWD = (2, 4)
# The first frame may be the only one, so it gets a full sweep of its own.
FIRST_PROBES = 16
# Work is saved up for this long, so that it comes in batches that have time to finish beside the following.
BATCH_S = 0.19
# Of the finder's proposals, at most this many for each tile get a look: the rest are nearly all clutter.
PROPOSALS_PER_TILE = 0.7
LEAST_SCORE = 0.3
# Most proposals that lean further than this are wrong, so their scores count for less.
LEANING, LEANING_SHARE = np.radians(40), 0.55
# Circles that lie within this many radii of each other lead the landmarker to the same pose.
SAME_CIRCLE = 0.3
# Changes are watched in a square of this side.
THUMBNAIL_PX = 128
# A pixel has changed if it differs by this many levels from its mean over about this time: more than noise does.
CHANGE_LEVELS, MEMORY_S = 14, 0.5
# A tile is fully busy when this share of it has changed, as when a small person walks through.
BUSY_SHARE = 0.02
# Probes lie this many radii to a person's side, or up to so many times further: most look for someone half hidden.
NEAREST_PROBE, PROBE_RANGE = 0.4, 20.0
# The mean and spread of the logarithm of a probe's size over that person's.
PROBE_GROWTH = (-0.1, 0.25)
# Cameras are mostly held at shoulder height, this many radii above the hips: that line stays as a person recedes.
HORIZON = 0.7
# A probe is the most changed of this many places drawn.
PROBE_DRAWS = 3


def tile_grid(image_size: np.ndarray, share: float) -> np.ndarray:
    """Cover an image with (N, 2, 2) overlapping square tiles, each a share of its long side."""
    side = image_size.max() * share
    spare = np.maximum(image_size - side, 0)
    counts = np.ceil(spare / (side * (1 - TILE_OVERLAP)) - 1e-6).astype(int) + 1
    x, y = (size / 2 + np.linspace(-room, room, n) / 2 for size, room, n in zip(image_size, spare, counts, strict=True))
    return upright(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2), side / 2)


def shortlist(found: Sequence[tuple[np.ndarray, np.ndarray]], known: Sequence[Pose]) -> list[np.ndarray]:
    """Choose among the finder's circles and scores, a pair for each tile, the circles worth a look."""
    proposals = [
        (score * (1 if abs(tilt(circle)) < LEANING else LEANING_SHARE), circle)
        for circles, scores in found
        for circle, score in zip(circles, scores, strict=True)
    ]
    taken = [pose.circle for pose in known]
    for score, circle in sorted(proposals, key=lambda proposal: -proposal[0]):
        if score > LEAST_SCORE and not (mismatch(np.reshape(taken, (-1, 2, 2)), circle) < SAME_CIRCLE).any():
            taken.append(circle)
    return taken[len(known) :][: int(np.ceil(PROPOSALS_PER_TILE * len(found)))]


class Search:
    """The search of one shot. Its random draws are seeded, so a video always gives the same people."""

    def __init__(self, image: Picture) -> None:
        self._image_size = size = np.array(image.size)
        sizes = [tile for tile in TILES if tile[0] == 1 or tile[0] * size.max() >= LEAST_TILE_PX]
        grids = [tile_grid(size, share) for share, _, _ in sizes]
        self._tiles = np.concatenate(grids)
        _, self._rates, self._swept = np.repeat(sizes, [len(grid) for grid in grids], 0).T
        self._urgency = np.zeros(len(self._tiles))
        self._tile_credit = self._probe_credit = self.age_s = self._waited = 0.0
        self._eagerness, self.sweeps = 1.0, 0
        self._random = np.random.default_rng(0)
        self._thumbnail_to_image = np.eye(2, 3) * size.max() / THUMBNAIL_PX
        self._memory = self._thumbnail(image)
        self._changed = np.zeros((THUMBNAIL_PX + 1, THUMBNAIL_PX + 1))

    def sweep(self) -> None:
        """Make the whole image due."""
        self.sweeps += 1
        self._urgency = self._swept.copy()
        self._tile_credit, self._probe_credit = self._swept.sum(), FIRST_PROBES

    def encourage(self) -> None:
        """Note that someone was found, which makes it likelier that there are more."""
        self._eagerness = 1.0

    def is_due(self, elapsed: float) -> bool:
        """Let time pass, and say whether it is time to `watch` and look."""
        self._waited += elapsed
        return self._waited >= BATCH_S

    def watch(self, image: Picture, known: Sequence[Pose]) -> None:
        """Note what has changed, apart from the known people."""
        # After a long pause there is still only one frame to search.
        elapsed, self._waited = min(self._waited, 1.0), 0.0
        self.age_s += elapsed
        thumbnail = self._thumbnail(image)
        stout = [(pose.joints, 2.5 * pose.radius) for pose in known]
        free = 1 - silhouette(stout, self._thumbnail_to_image, THUMBNAIL_PX)
        self._changed = cv2.integral(
            (np.maximum.reduce(cv2.split(cv2.absdiff(thumbnail, self._memory))) > CHANGE_LEVELS) * free
        )
        cv2.accumulateWeighted(thumbnail, self._memory, 1 - np.exp(-elapsed / MEMORY_S), free)
        idle = IDLE_SHARE + EARLY_SHARE * np.exp(-self.age_s / EARLY_S)
        busy = np.maximum(np.minimum(self._change_in(self._tiles) / BUSY_SHARE, 1), idle * self._swept)
        self._urgency += elapsed * self._rates * busy
        self._eagerness *= np.exp(-elapsed / EAGER_S)
        eagerness = max(self._eagerness, np.interp(len(known), FEW_TO_CROWD, (0, 1)))
        tiles, probes = (np.interp(eagerness, (0, 1), rate) for rate in (TILES_PER_SECOND, PROBES_PER_SECOND))
        self._tile_credit = self._tile_credit % 1 + elapsed * tiles
        self._probe_credit = self._probe_credit % 1 + elapsed * probes * busy.max()

    def tiles(self) -> np.ndarray:
        """Return the (N, 2, 2) most urgent tiles that are due."""
        chosen = np.argsort(-self._urgency, kind="stable")[: int(self._tile_credit)]
        chosen = chosen[self._urgency[chosen] >= 1]
        self._urgency[chosen] = 0
        radii = radius(self._tiles[chosen])
        jitter = self._random.uniform(-JITTER, JITTER, (len(chosen), 3)) * radii[:, None]
        return upright(self._tiles[chosen, 0] + jitter[:, :2], radii + jitter[:, 2])

    def probes(self, people: Sequence[Pose]) -> np.ndarray:
        """Return (N, 2, 2) circles that would hold someone on the same floor as one of these people."""
        shape = (int(self._probe_credit), PROBE_DRAWS)
        if not people or not shape[0]:
            return np.empty((0, 2, 2))
        like = self._random.choice([pose.circle for pose in people], shape)
        radii = radius(like) * np.exp(self._random.normal(*PROBE_GROWTH, shape))
        aside = self._random.choice([-1, 1], shape) * NEAREST_PROBE * PROBE_RANGE ** self._random.random(shape)
        circles = upright(like[..., 0, :] + np.stack([aside * radii, HORIZON * (radii - radius(like))], -1), radii)
        inside = (circles[..., 0, 0] > 0) & (circles[..., 0, 0] < self._image_size[0])
        # A body fills only the middle of its circle.
        change = np.where(inside, self._change_in(circles, width=0.3), -1)
        return circles[np.arange(shape[0]), change.argmax(1)][inside.any(1)]

    def _thumbnail(self, image: Picture) -> np.ndarray:
        return cv2.blur(image.cut(self._thumbnail_to_image, (THUMBNAIL_PX,) * 2), (3, 3)).astype(np.float32)

    def _change_in(self, circles: np.ndarray, width: float = 1.0) -> np.ndarray:
        """Return the changed share of the box about each of (..., 2, 2) circles, narrowed to a share of its width."""
        reach = np.multiply.outer(radius(circles), (width, 1))
        corners = np.stack([circles[..., 0, :] - reach, circles[..., 0, :] + reach]) / self._thumbnail_to_image[0, 0]
        (left, right), (top, bottom) = np.moveaxis(np.round(corners).clip(0, THUMBNAIL_PX).astype(int), -1, 0)
        sums = self._changed
        changed = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return changed / np.maximum((right - left) * (bottom - top), 1)
