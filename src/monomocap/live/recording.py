"""Keeping what a stream saw: on disk while it runs, so that memory does not grow, and then as a results folder."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO, Any

import numpy as np

from monomocap.core import InputError, Keypoints, Progress
from monomocap.lift import liftable
from monomocap.options import Solving
from monomocap.pipeline import reconstruct
from monomocap.results.job import Outcome, write_results
from monomocap.results.record import KEYPOINTS
from monomocap.results.swap import holding
from monomocap.track import track

# An hour of five people at 30 frames a second, which is solved in under 2 GB. More starts another part.
PART_ROWS = 650_000


class Recording:
    """Takes the tracked keypoints of one stretch of frames after another, and saves them in long parts."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._rows = folder, 0
        self._like: Keypoints | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._parts: list[IO[bytes]] = [TemporaryFile(dir=folder)]  # noqa: SIM115
        except OSError as error:
            raise InputError(f"{folder}: cannot be written to ({error.strerror})") from error

    def add(self, tracked: Keypoints) -> None:
        """Keep some frames. Each has a row for person 0, so that empty ones are kept too."""
        assert tracked.person is not None
        self._like, frames = tracked, len(tracked.timestamps)
        seen = tracked[np.isfinite(tracked.keypoints).any((1, 2))]
        rows = np.zeros(frames + len(seen), _layout(tracked))
        rows["seconds"] = np.append(tracked.timestamps, tracked.timestamps[seen.frame])
        rows["person"][frames:], rows["keypoints"][frames:] = seen.person, seen.keypoints
        if self._rows >= PART_ROWS:
            self._parts.append(TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._rows = 0
        self._parts[-1].write(rows.tobytes())
        self._rows += len(rows)

    def save(self, solving: Solving, progress: Progress) -> list[Outcome]:
        """End the recording, and solve each part again with hindsight, in a new folder. People keep their numbers."""
        prefix, folders = time.strftime("live-%Y%m%d-%H%M%S-"), []
        # All keypoints are safe before anything slow begins.
        for number, part in enumerate(self._read(), 1):
            folders.append(Path(mkdtemp(prefix=f"{prefix}{number}-", dir=self._folder)))
            part.save(folders[-1] / KEYPOINTS)
        return [_solve(folder, solving, progress) for folder in folders]

    def _read(self) -> Iterator[Keypoints]:
        for part in self._parts:
            with part:
                part.seek(0)
                if self._like is not None and (data := part.read()):
                    rows = np.frombuffer(data, _layout(self._like))
                    timestamps, rows = rows["seconds"][rows["person"] == 0], rows[rows["person"] > 0]
                    fields: dict[str, Any] = {name: rows[name] for name in ("keypoints", "person")}
                    frame, shot = np.searchsorted(timestamps, rows["seconds"]), np.zeros(len(timestamps))
                    yield replace(self._like, timestamps=timestamps, frame=frame, shot=shot, **fields)


def _solve(folder: Path, solving: Solving, progress: Progress) -> Outcome:
    tracked = liftable(track(Keypoints.load(folder / KEYPOINTS)))
    heights = {person: metres for person, metres in solving.heights.items() if np.any(tracked.person == person)}
    capture = reconstruct(tracked, replace(solving, heights=heights), progress)
    with holding(folder):
        return write_results(folder, tracked, capture, [], progress, {})


def _layout(tracked: Keypoints) -> np.dtype:
    return np.dtype([("seconds", "f8"), ("person", "i8"), ("keypoints", "f4", tracked.keypoints.shape[1:])])
