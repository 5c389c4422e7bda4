"""Decides which tiles of a frame the finder looks at, on a budget of tiles a second."""

import cv2
import numpy as np

from monomocap.detect.blazepose.crops import Pyramid, radius, upright

TILE_SHARES = (1, 1 / 2, 1 / 4)
TILE_OVERLAP = 0.4
TILES_PER_SECOND = 40


def tile_grid(image_size: np.ndarray, share: float) -> np.ndarray:
    side = image_size.max() * share
    spare = np.maximum(image_size - side, 0)
    counts = np.ceil(spare / (side * (1 - TILE_OVERLAP)) - 1e-6).astype(int) + 1
    x, y = (size / 2 + np.linspace(-room, room, n) / 2 for size, room, n in zip(image_size, spare, counts, strict=True))
    return upright(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2), side / 2)


class Search:
    def __init__(self, image: Pyramid) -> None:
        self.tiles = np.concatenate([tile_grid(image.size, share) for share in TILE_SHARES])
        self.urgency = np.zeros(len(self.tiles))
        self.credit = float(len(self.tiles))

    def choose(self, image: Pyramid, elapsed: float) -> np.ndarray:
        self.credit = min(self.credit + elapsed * TILES_PER_SECOND, len(self.tiles))
        self.urgency += elapsed * radius(self.tiles)
        chosen = np.argsort(-self.urgency, kind="stable")[: int(self.credit)]
        self.credit -= len(chosen)
        self.urgency[chosen] = 0
        return self.tiles[chosen]
