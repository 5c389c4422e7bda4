"""The streaming API: each frame's keypoints go in, and a moment later its poses come out."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from monomocap.core import Camera, Capture, InputError, Keypoints
from monomocap.core.files import blaming
from monomocap.detect.appearance import describe
from monomocap.lift import lift, liftable, open_lifter
from monomocap.lift.plan import TRAINED_FPS
from monomocap.live import DELAY_S
from monomocap.live.following import Follower
from monomocap.live.placing import Placer
from monomocap.options import Solving
from monomocap.read.picture import Picture
from monomocap.read.sanity import sane
from monomocap.solve.lens import find_camera_path
from monomocap.track.sides import repair_sides

# One window gives the poses of this much time. Lifting for every frame costs twice as much and is no better.
HOP_S = 0.1
# A window reaches back as far as the lifter sees, within these: smoothing needs the first, and more than the second
# gains little.
PAST_S = (0.7, 1.5)
# Beyond this, the look ahead exceeds what the lifter's window has room for.
LONGEST_DELAY_S = 1.5
# Times this close count as equal, so that three frames at 29.97 a second are a tenth of a second.
SLACK_S = 0.002


class Stream:
    """Turns one still camera's 2D keypoints into 3D, frame by frame, in bounded memory.

    Each frame comes out as a `Capture` of that frame alone, at most `delay` seconds of frames after it went in.
    `on_keypoints` gets the tracked keypoints, a few frames at a time, and `metadata` is theirs. The other options are
    those of `monomocap.run`.
    """

    def __init__(
        self,
        joint_names: Sequence[str],
        image_size: tuple[int, int],
        camera: str | Path | Camera | None = None,
        fov: float | None = None,
        camera_height: float | None = None,
        heights: Mapping[int, float] | None = None,
        model: str | Path = "scene",
        *,
        camera_name: str | None = None,
        delay: float = DELAY_S,
        metadata: Mapping[str, Any] | None = None,
        on_keypoints: Callable[[Keypoints], None] | None = None,
    ) -> None:
        if not 0 <= delay <= LONGEST_DELAY_S:
            raise InputError(f"the delay must be 0 to {LONGEST_DELAY_S} seconds, not {delay}")
        solving = Solving(camera, fov, camera_height, heights or {}, model, camera_name=camera_name)
        self.delay, self._on_keypoints = delay, on_keypoints
        with blaming("the stream"):
            nobody = np.zeros((0, len(joint_names), 3))
            blank = Keypoints(nobody, np.zeros(0), np.zeros(1), tuple(joint_names), image_size)
            self._blank = sane(replace(blank, metadata=dict(metadata or {})))
        self._lens, self._fov = solving.lens(self._blank.image_size, self._blank.metadata.get("source")), fov
        self._lifter = open_lifter(model)
        self._past_s = float(np.clip(self._lifter.window / TRAINED_FPS, *PAST_S))
        self._follower, self._placer = Follower(self._blank), Placer(camera_height, solving.heights)
        self._seconds: float | None = None
        self._made_sense = False
        self._unsolved: deque[float] = deque()
        self._solved: deque[Capture] = deque()

    def push(self, keypoints: ArrayLike, seconds: float, image: np.ndarray | Picture | None = None) -> list[Capture]:
        """Take a frame's (N, K, 3) pixels and scores, people in any order, and return the frames that are now due.

        With the frame's (H, W, 3) RGB `image`, people are told apart by their colours too.
        """
        found = self._checked(keypoints, seconds)
        if image is not None:
            picture = image if isinstance(image, Picture) else Picture(image)
            found = replace(found, appearance=describe(picture, found.keypoints, found.joint_names))
        interval_s = 0.0 if self._seconds is None else seconds - self._seconds
        # What was waiting learns nothing from the frames after a pause.
        due = self.flush() if interval_s > self._past_s else []
        self._follower.update(found, interval_s)
        self._seconds = seconds
        self._unsolved.append(seconds)
        # A frame is held only if it can wait for one more.
        return due + self._release(seconds - self.delay + max(interval_s - SLACK_S, SLACK_S))

    def flush(self) -> list[Capture]:
        """Return the frames that are still waiting, as at the end."""
        return self._release(np.inf)

    def _checked(self, keypoints: ArrayLike, seconds: float) -> Keypoints:
        with blaming(f"the frame at {seconds} s"):
            if self._seconds is not None and seconds <= self._seconds:
                raise InputError(f"must come later than the one before, at {self._seconds} s")
            points = np.atleast_1d(keypoints)
            points = points if len(points) else self._blank.keypoints
            found = replace(self._blank, keypoints=points, frame=np.zeros(len(points)), timestamps=np.array([seconds]))
            try:
                found = sane(found)
            except InputError:
                # In the first frame that shows anything, wrong units are a mistake; later they are a glitch.
                if not self._made_sense:
                    raise
                return found[:0]
        self._made_sense |= bool(np.isfinite(found.keypoints).any())
        return found

    def _release(self, before_s: float) -> list[Capture]:
        while self._unsolved and self._unsolved[0] < before_s:
            self._solve(max(before_s, self._unsolved[0] + HOP_S - SLACK_S))
        due = []
        while self._solved and self._solved[0].timestamps[0] < before_s:
            due.append(self._solved.popleft())
        return due

    def _solve(self, before_s: float) -> None:
        """Solve the waiting frames before a time, from a window that ends with the latest."""
        self._follower.forget(self._unsolved[0] - self._past_s)
        window = self._follower.window(self._unsolved[0])
        if self._on_keypoints is not None:
            self._on_keypoints(window.between(self._unsolved[0], before_s))
        window = liftable(repair_sides(window))
        path = find_camera_path(window, self._lens, self._fov)
        times = window.timestamps
        new = range(*np.searchsorted(times, [self._unsolved[0], before_s]))
        capture = self._placer.place(window, path, lift(window, path, self._lifter), new)
        lens = {"model": path.camera.model, "source": path.lens_source, "fov_deg": round(path.camera.fov_deg, 2)}
        capture = replace(capture, metadata={"lens": lens})
        for _ in new:
            seconds = self._unsolved.popleft()
            self._solved.append(capture.select(start=seconds, end=np.nextafter(seconds, np.inf)))
