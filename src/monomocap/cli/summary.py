"""What a run found, assumed and wrote."""

import sys
from collections import Counter

import numpy as np
from rich.segment import Segments
from rich.table import Table

from monomocap.cli.terminal import MOST_ROWS, complain, list_files, out
from monomocap.core import BODY, Capture
from monomocap.core.body import length
from monomocap.core.rows import groups
from monomocap.results.job import Outcome
from monomocap.results.record import CAPTURE, KEYPOINTS

LENS_SOURCES = {
    "calibration": "from the calibration",
    "fov": "as given",
    "metadata": "from the file's metadata",
    "pan": "measured from the camera's pan",
    "guess": "a guess; distances scale with it, so give --fov or --camera if you can",
}


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def announce(outcome: Outcome) -> None:
    """Say at once that an input has failed."""
    if outcome.error is not None:
        complain(outcome.error)


def tabulate(outcomes: list[Outcome]) -> None:
    """Print the closing summary of a batch."""
    table = Table("Input", "Result", "People", "Frames", "Folder", box=None, header_style="dim", pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    states = ["failed" if outcome.error else "up to date" if outcome.skipped else "done" for outcome in outcomes]
    for outcome, state in zip(outcomes, states, strict=True):
        found = () if outcome.error else (outcome.people, outcome.frames, outcome.folder)
        table.add_row(str(outcome.source), state, *map(str, found), style="red" if outcome.error else None)
    # A file or a pipe gets a whole row on each line.
    out.print(Segments(out.render(table, out.options.update_width(out.width if out.is_terminal else sys.maxsize))))
    for outcome in outcomes:
        for note in outcome.notes:
            out.print(f"Note    {outcome.source}: {note}", style="yellow")
    if guessed := sum(outcome.lens == "guess" for outcome in outcomes):
        out.print(f"Lens    for {_count(guessed, 'input', 'inputs')} {LENS_SOURCES['guess']}")
    counts = ", ".join(f"{number} {state}" for state, number in sorted(Counter(states).items()))
    out.print(f"{len(outcomes)} inputs: {counts}", style="bold")


def summarise(outcome: Outcome) -> None:
    """Print the closing summary of one input."""
    assert outcome.folder is not None
    if outcome.skipped:
        out.print(f"The results in {outcome.folder} are up to date", style="dim")
    elif outcome.reused:
        out.print(f"Reused the detections in {outcome.folder / KEYPOINTS}", style="dim")
    capture = Capture.load(outcome.folder / CAPTURE)
    shots = len(np.unique(capture.shot))
    found = _count(len(capture.people), "person", "people") if len(capture) else "nobody was found"
    frames = _count(len(capture.timestamps), "frame", "frames") + (f" of {shots} shots" if shots > 1 else "")
    frames += f" at {capture.fps:.4g} fps" if len(capture.timestamps) > shots else ""
    out.print(f"{outcome.source.name or outcome.folder.name}: {found} in {frames}", style="bold")
    if len(capture):
        out.print(_people(capture), soft_wrap=False)
        if len(capture.people) > 1:
            out.print("viewer.html shows who has which number", style="dim")
        transforms = capture.world_to_camera[capture.shot == capture.shot[capture.frame[0]]]
        height = -transforms[0, :3, 2] @ transforms[0, :3, 3]
        motion = ("still" if (transforms == transforms[0]).all() else "moving") + ", " if len(transforms) > 1 else ""
        out.print(f"Camera  {motion}{height:.2f} m above the floor" + (" (first shot)" if shots > 1 else ""))
    lens = capture.metadata["lens"]
    out.print(f"Lens    {lens['fov_deg']:.0f} degrees across, {LENS_SOURCES[lens['source']]}")
    list_files(outcome.files, outcome.notes)


def _people(capture: Capture) -> Table:
    everyone = list(groups(capture.person, capture.frame))
    table = Table("Person", "Height", "Distance", "Seen", "First seen at", box=None, header_style="dim", pad_edge=False)
    pelvis = capture.points_camera()[:, BODY.index("pelvis")]
    for person, rows in everyone[:MOST_ROWS]:
        first, last = capture.timestamps[capture.frame[rows[[0, -1]]]]
        away = f"{np.median(length(pelvis[rows])):.1f} m +/- {np.median(capture.distance_uncertainty[rows]):.1f}"
        across = capture.camera(capture.frame[rows[0]]).project(pelvis[rows[0]])[0] / capture.image_size[0]
        place = f"{np.clip(across, 0, 1):.0%} from the left"
        table.add_row(str(person), f"{capture.height[rows[0]]:.2f} m", away, f"{first:.1f} to {last:.1f} s", place)
    if len(everyone) > MOST_ROWS:
        table.add_row(f"+{len(everyone) - MOST_ROWS}")
    return table
