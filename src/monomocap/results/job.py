"""One input, from its source to a full results folder."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from monomocap.core import Camera, Capture, Keypoints, Progress
from monomocap.export import export
from monomocap.options import Reading, Solving
from monomocap.pipeline import check_ahead, reconstruct
from monomocap.results.detections import WAITING, fresh_keypoints, saved_keypoints
from monomocap.results.record import CAPTURE, KEYPOINTS, Record
from monomocap.results.stamps import digest, stamp
from monomocap.results.swap import holding, swap_in


@dataclass(frozen=True)
class Job:
    """An input, the folder that it has been given, and what to make of it."""

    source: Path
    identity: dict[str, str]
    folder: Path
    reading: Reading
    solving: Solving
    formats: list[str]

    def named_files(self) -> list[Path]:
        """Return the files and folders that the options name."""
        named = (self.solving.camera, self.solving.model, self.reading.detector_weights)
        return [path for path in named if isinstance(path, Path)]

    def settings(self) -> str:
        """Stand for everything that the capture depends on."""
        camera = self.solving.camera if isinstance(self.solving.camera, Camera) else None
        files = [stamp(path) for path in self.named_files()]
        options = self.reading.describe() | self.solving.describe()
        return digest((self.identity, options, camera, files, version("monomocap")))


@dataclass(frozen=True)
class Outcome:
    """What became of one input."""

    source: Path
    folder: Path | None = None
    error: Exception | None = None
    """Why it failed, or None. It then has no folder."""
    skipped: bool = False
    """Whether an earlier run had already finished it."""
    reused: bool = False
    """Whether its detections were those of an earlier run."""
    people: int = 0
    frames: int = 0
    lens: str = ""
    """Where the lens came from, as in the capture's metadata."""
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _stamp(settings: str, folder: Path) -> str:
    return digest((settings, stamp(folder / CAPTURE), stamp(folder / KEYPOINTS)))


def finished(job: Job) -> Outcome | None:
    """Return the outcome of an earlier run that left nothing for this job to do."""
    record = Record.of(job.folder)
    files = [job.folder / name for name in record.files]
    whole = {*job.formats} <= {*record.formats} and all(file.exists() for file in files)
    if not whole or record.stamp != _stamp(job.settings(), job.folder):
        return None
    return Outcome(
        job.source, job.folder, None, True, True, record.people, record.frames, record.lens, files, record.notes
    )


def run_job(job: Job, progress: Progress) -> Outcome:
    """Detect, or reuse the detections; solve; and replace the folder's results."""
    settings = job.settings()
    check_ahead(job.source, job.solving)
    with holding(job.folder):
        shown = saved_keypoints(job.folder / KEYPOINTS, job.identity, job.reading)
        saved = saved_keypoints(job.folder / WAITING, job.identity, job.reading) if shown is None else shown
        tracked = (
            fresh_keypoints(job.source, job.folder, job.identity, job.reading, progress) if saved is None else saved
        )
        capture = reconstruct(tracked, job.solving, progress)
        outcome = write_results(job.folder, tracked, capture, job.formats, progress, job.identity, settings)
        if shown is None:
            (job.folder / WAITING).unlink(missing_ok=True)
    return replace(outcome, source=job.source, reused=saved is not None)


def write_results(
    folder: Path,
    tracked: Keypoints,
    capture: Capture,
    formats: list[str],
    progress: Progress,
    identity: dict[str, str],
    settings: str = "",
) -> Outcome:
    """Replace the results in a held folder by both npz files, the viewer and the exports."""
    formats, notes = ["viewer", *formats], capture.metadata["notes"]
    people, frames, lens = len(capture.people), len(capture.timestamps), capture.metadata["lens"]["source"]

    def write(place: Path) -> tuple[list[Path], Record]:
        capture.save(place / CAPTURE)
        tracked.save(place / KEYPOINTS)
        files = [
            place / CAPTURE,
            place / KEYPOINTS,
            *export(capture, formats, place, earlier=folder, progress=progress),
        ]
        return files, Record(identity, {}, formats, _stamp(settings, place), people, frames, lens, notes)

    files, moved = swap_in(folder, write)
    return Outcome(folder, folder, people=people, frames=frames, lens=lens, files=files, notes=[*notes, *moved])


def solving_of(capture: Capture) -> Solving:
    """Return the options that a capture was solved with. The calibration's file need not exist any more."""
    options = capture.metadata.get("options", {})
    camera: Camera | None = capture.camera() if options.get("camera") else None
    heights = {int(person): metres for person, metres in options.get("heights", {}).items()}
    people = tuple(options["people"]) if options.get("people") else None
    same = {name: options[name] for name in ("fov", "camera_height", "model", "top") if name in options}
    return Solving(camera=camera, heights=heights, people=people, **same)
