"""The overlay's 3D view: the floor, shadows, trails, figures and the recording camera."""

import cv2
import numpy as np

from monomocap.core import Capture
from monomocap.export.overlay.bodies import Bodies, fill, outlines, shade
from monomocap.export.overlay.pen import MUTED, lines, tag, text
from monomocap.export.palette import person_colour
from monomocap.export.staging import camera_positions, roots, shot_numbers, stage, view_axes

SKY, GROUND, GRID = (20, 25, 34), (55, 64, 80), (80, 89, 105)
# The share of the light that a shadow takes.
SHADOW_DEPTH = 0.35
# The floor fades out at this many times the radius of the action, but has no more lines than can be told apart.
FLOOR_REACH, MOST_LINES = 4.2, 60
# How far a shadow falls along the floor for each metre of height.
SHADOW_SLOPE = np.array([0.35, 0.6])
TRAIL_S = 3.0
# The length of the edges of the camera's pyramid.
FRUSTUM_M = 0.45
# Nothing nearer to the eye than this is drawn.
NEAREST_M = 0.5
# The floor's glow is so smooth that it can be computed at one pixel in this many.
GLOW_STEP_PX = 8


class Scene:
    """Draws a capture frame by frame. The floor is kept for as long as the view stands still."""

    def __init__(self, capture: Capture, size: tuple[int, int]) -> None:
        self.capture, self.size, self.bodies = capture, np.array(size), Bodies(capture.joint_names)
        self.targets, self.framings = stage(capture)
        self.shots, self.cameras = shot_numbers(capture), camera_positions(capture)
        self.by_person = np.lexsort((capture.frame, capture.person))
        self.place = np.argsort(self.by_person)
        self.ground = roots(capture) * (1, 1, 0)
        self.shot, self.target = -1, np.full(3, np.nan)

    def draw(self, frame: int, rows: np.ndarray) -> np.ndarray:
        """Return the (H, W, 3) RGB view of a frame with its (N,) rows."""
        self._aim(frame)
        picture, capture = self.floor.copy(), self.capture
        people = capture.person[rows].tolist()
        own = np.array([person_colour(person) for person in people]).reshape(-1, 3)
        centres, radii = self.bodies.balls(capture.positions[rows], capture.height[rows])
        self._shadows(picture, centres, radii)
        for row, colour in zip(rows, own, strict=True):
            lines(picture, self._trail(row)[None], (0.6 * colour + 0.4 * np.array(GROUND)).tolist(), 2)
        pixels, depths = self._project(centres)
        order = np.argsort(-depths.mean(1))
        order = order[np.isfinite(depths[order]).all(1)]
        colours = self.bodies.colours(capture.observed[rows], own)
        shade(picture, pixels[order], (radii * self.focal_px / depths)[order], colours[order])
        self._frustum(picture, frame)
        for person, points in zip(people, self._project(capture.positions[rows])[0], strict=True):
            tag(picture, points, person, person_colour(person))
        text(picture, f"{capture.timestamps[frame]:.2f} s", 18, int(self.size[1]) - 22, MUTED)
        return picture

    def _project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn (..., 3) points into (..., 2) pixels and (...) depths, NaN behind the eye."""
        local = (points - self.eye) @ self.axes.T
        depths = np.where(local[..., 2] > NEAREST_M, local[..., 2], np.nan)
        return local[..., :2] / depths[..., None] * self.focal_px + self.size / 2, depths

    def _aim(self, frame: int) -> None:
        shot, target = self.shots[frame], self.targets[frame]
        if shot == self.shot and (target == self.target).all():
            return
        framing = self.framings[shot]
        self.eye, self.axes, self.target = target + framing.eye, view_axes(framing.eye), target
        self.focal_px = np.linalg.norm(framing.eye) * (self.size / 2 / framing.half_size).min()
        reach = FLOOR_REACH * framing.radius
        if shot != self.shot:
            self.shot, self.glow = shot, self._glow(reach)
        ticks = np.arange(-(count := min(int(reach), MOST_LINES)), count + 1)
        ends = np.stack(np.broadcast_arrays(ticks[:, None], np.array([-count, count]), 0), -1)
        grid = np.concatenate([ends, ends[..., [1, 0, 2]]]) + target.round() * (1, 1, 0)
        floor = np.full((*self.size[::-1], 3), GROUND, np.uint8)
        lines(floor, self._project(self._before_eye(grid))[0], GRID)
        self.floor = cv2.blendLinear(floor, np.full_like(floor, SKY), self.glow, 1 - self.glow)

    def _before_eye(self, segments: np.ndarray) -> np.ndarray:
        """Shorten (N, 2, 3) segments to what is well in front of the eye."""
        spare = (segments - self.eye) @ self.axes[2] - 4 * NEAREST_M
        share = np.divide(spare, spare - spare[:, ::-1], out=np.zeros_like(spare), where=spare * spare[:, ::-1] < 0)
        return segments + (spare < 0)[..., None] * share[..., None] * (segments[:, ::-1] - segments)

    def _glow(self, reach: float) -> np.ndarray:
        """Return the floor's (H, W) opacity, which fades with the distance from the point looked at."""
        x, y = np.meshgrid(*(np.linspace(-half, half, int(2 * half / GLOW_STEP_PX)) for half in self.size / 2))
        rays = np.stack([x, y, np.full_like(x, self.focal_px)], -1) @ self.axes
        spots = self.eye[:2] + rays[..., :2] * self.eye[2] / np.maximum(-rays[..., 2:], 1e-6)
        near = 1 - (np.linalg.norm(spots - self.target[:2], axis=-1) / reach).clip(0, 1)
        return cv2.resize((near**2 * (3 - 2 * near)).astype(np.float32), self.size.tolist())

    def _shadows(self, picture: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> None:
        flat = outlines(centres[..., :2] + centres[..., 2:] * SHADOW_SLOPE, radii)
        shapes = self._project(np.pad(flat, ((0, 0), (0, 0), (0, 1))))[0]
        shapes, shaded = shapes[np.isfinite(shapes).all((1, 2))], picture.copy()
        fill(shaded, shapes, [(0, 0, 0)] * len(shapes))
        cv2.addWeighted(picture, 1 - SHADOW_DEPTH, shaded, SHADOW_DEPTH, 0, picture)

    def _trail(self, row: int) -> np.ndarray:
        """Return the (P, 2) pixels of the floor under a person's latest unbroken stretch of frames."""
        capture, place = self.capture, self.place[row]
        first = np.searchsorted(capture.timestamps, capture.timestamps[capture.frame[row]] - TRAIL_S)
        rows = self.by_person[max(place - (capture.frame[row] - first), 0) : place + 1][::-1]
        frames = capture.frame[rows]
        unbroken = (capture.person[rows] == capture.person[row]) & (frames == frames[0] - np.arange(len(rows)))
        return self._project(self.ground[rows[unbroken & (self.shots[frames] == self.shot)]])[0]

    def _frustum(self, picture: np.ndarray, frame: int) -> None:
        capture, centre = self.capture, self.cameras[frame]
        pixels = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]) * (*capture.image_size, 1)
        rays = pixels @ np.linalg.inv(capture.intrinsics[frame]).T @ capture.world_to_camera[frame, :3, :3]
        corners = centre + FRUSTUM_M * rays / np.linalg.norm(rays[0])
        ends = np.concatenate([corners, [centre * (1, 1, 0)], np.roll(corners, 1, 0)])
        starts = np.concatenate([np.tile(centre, (5, 1)), corners])
        lines(picture, self._project(np.stack([starts, ends], 1))[0], MUTED)
