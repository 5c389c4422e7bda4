"""The preview's picture: the overlay video's two halves, for the latest frame."""

from collections.abc import Sequence

import numpy as np

from monomocap.core import Capture
from monomocap.export.h264 import even_size
from monomocap.export.overlay.pen import BACKGROUND
from monomocap.export.overlay.scene import Scene
from monomocap.export.overlay.skeletons import draw_skeletons
from monomocap.export.staging import camera_positions, roots
from monomocap.live.joining import joined
from monomocap.read.picture import Picture

# Smaller than the overlay video, because drawing takes time from the poses.
FOOTAGE_BOX_PX, SCENE_SIZE_PX = (854, 540), (600, 540)
# The view stays until someone leaves it, or the action has moved or shrunk by this share of its radius; and in any case
# for this long, so that it can be watched.
REFRAMING, HOLD_S = 0.6, 1.0


class _HeldScene(Scene):
    """A scene that is handed one capture after another, and does not aim anew for each."""

    def show(self, recent: Capture) -> None:
        drawn, target, framings = self.shot, self.target, self.framings
        super().__init__(recent, SCENE_SIZE_PX)
        seconds = recent.timestamps[-1]
        if drawn == 0:
            pixels = self._project(recent.positions[recent.frame == len(recent.timestamps) - 1])[0]
            in_view = ((pixels > 0) & (pixels < self.size)).all()
            aims = (self.targets[-1] - target, self.framings[0].half_size - framings[0].half_size)
            good = in_view and max(map(np.linalg.norm, aims)) < REFRAMING * framings[0].radius
            if good or not len(recent) or seconds < self._aimed_s + HOLD_S:
                self.shot, self.target, self.targets[:], self.framings = drawn, target, target, framings
                return
        self._aimed_s: float = seconds


class Drawing:
    """Draws the frames of one stream."""

    def __init__(self) -> None:
        self._scene: _HeldScene | None = None

    def __call__(self, picture: Picture, frames: Sequence[Capture]) -> np.ndarray:
        """Return (H, W, 3) RGB of the last of some frames, whose picture is given. The others leave trails."""
        recent, last = joined(frames), len(frames) - 1
        rows = np.flatnonzero(recent.frame == last)
        distance = np.linalg.norm(roots(recent)[rows] - camera_positions(recent)[last], axis=1)
        order = np.argsort(-distance)
        width, height = even_size(picture.size, min(np.divide(FOOTAGE_BOX_PX, picture.size)))
        footage = picture.scaled((width, height))
        draw_skeletons(footage, recent, last, rows[order], distance[order])
        self._scene = self._scene or _HeldScene(recent, SCENE_SIZE_PX)
        self._scene.show(recent)
        view = self._scene.draw(last, rows[order])
        left, top = np.tile(np.full((width, 3), BACKGROUND, np.uint8), (len(view), 1, 1)), (len(view) - height) // 2
        left[top : top + height] = footage
        return np.hstack([left, view])
