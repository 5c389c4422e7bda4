"""What a run found, assumed and wrote."""

from pathlib import Path

import numpy as np
from rich.table import Table

from monomocap.cli.terminal import out
from monomocap.core import BODY, Capture
from monomocap.core.body import length
from monomocap.core.rows import groups

# A longer table scrolls the rest of the summary away.
MOST_ROWS = 12
LENS_SOURCES = {
    "calibration": "from the calibration",
    "fov": "as given",
    "metadata": "from the file's metadata",
    "pan": "measured from the camera's pan",
    "guess": "a guess; distances scale with it, so give --fov or --camera if you can",
}


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def summarise(name: str, capture: Capture, files: list[Path]) -> None:
    """Print the closing summary."""
    shots = len(np.unique(capture.shot))
    found = _count(len(capture.people), "person", "people") if len(capture) else "nobody was found"
    frames = _count(len(capture.timestamps), "frame", "frames") + (f" of {shots} shots" if shots > 1 else "")
    out.print(f"{name}: {found} in {frames}", style="bold")
    if len(capture):
        out.print(_people(capture), soft_wrap=False)
        transforms = capture.world_to_camera[capture.shot == capture.shot[capture.frame[0]]]
        height = -transforms[0, :3, 2] @ transforms[0, :3, 3]
        motion = ("still" if (transforms == transforms[0]).all() else "moving") + ", " if len(transforms) > 1 else ""
        out.print(f"Camera  {motion}{height:.2f} m above the floor" + (" (first shot)" if shots > 1 else ""))
    lens = capture.metadata["lens"]
    out.print(f"Lens    {lens['fov_deg']:.0f} degrees across, {LENS_SOURCES[lens['source']]}")
    for note in capture.metadata.get("notes", []):
        out.print(f"Note    {note}", style="yellow")
    list_files(files)


def list_files(files: list[Path]) -> None:
    """Say where the files are."""
    if files:
        names = [path.name for path in files[:MOST_ROWS]] + [f"and {len(files) - MOST_ROWS} more"] * (
            len(files) > MOST_ROWS
        )
        out.print(f"Files   {files[0].parent}: {', '.join(names)}")


def _people(capture: Capture) -> Table:
    everyone = list(groups(capture.person, capture.frame))
    table = Table("Person", "Height", "Distance", "Seen", box=None, header_style="dim", pad_edge=False)
    distance = length(capture.points_camera()[:, BODY.index("pelvis")])
    for person, rows in everyone[:MOST_ROWS]:
        first, last = capture.timestamps[capture.frame[rows[[0, -1]]]]
        away = f"{np.median(distance[rows]):.1f} m +/- {np.median(capture.distance_uncertainty[rows]):.1f}"
        table.add_row(str(person), f"{capture.height[rows[0]]:.2f} m", away, f"{first:.1f} to {last:.1f} s")
    if len(everyone) > MOST_ROWS:
        table.add_row(f"+{len(everyone) - MOST_ROWS}")
    return table
