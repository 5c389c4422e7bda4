"""TRC and C3D: each person's joints as markers, in millimetres unless other units are asked for."""

import errno
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.core.rows import groups
from monomocap.export.options import UNITS, Options
from monomocap.export.text import lines, rounded
from monomocap.export.timeline import Clock, interpolate, to_y_up, tracks

MARKER_SET = "opensim_markers.xml"
USUAL_UNITS = "mm"
# C3D numbers its frames with 16 bits, and the ways around that differ from reader to reader.
C3D_PART_FRAMES = 65_000
# The byte at which the header names the first block of points, counted from 1, and the sizes of a block and a point.
C3D_DATA_START, C3D_BLOCK_BYTES, C3D_POINT_BYTES = 16, 512, 16
# The longest label that C3D readers commonly take.
LABEL_LENGTH = 32


def labels(joint_names: tuple[str, ...]) -> list[str]:
    """Return distinct names of letters, digits and underscores, which is all that these formats safely hold."""
    result: list[str] = []
    for name in joint_names:
        label = re.sub(r"\W", "_", name, flags=re.ASCII)[:LABEL_LENGTH]
        while not label or label in result:
            label += "_"
        result.append(label)
    return result


def _trajectories(capture: Capture, clock: Clock, options: Options) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each track's name, (M,) ticks, and (M, J, 3) points that are NaN in its gaps."""
    for track in tracks(capture, options.in_place):
        ticks, present = clock.cover(track.times, track.frame)
        points = interpolate(track.positions, track.times, clock.seconds(ticks)) * UNITS[options.units or USUAL_UNITS]
        points[~present] = np.nan
        yield track.name, ticks, points


def write_trc(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `person_N.trc` for everyone, with Y up, and the marker set for OpenSim."""
    clock, names, written = Clock.of(capture, options.fps), labels(capture.joint_names), []
    for name, ticks, points in _trajectories(capture, clock, options):
        # OpenSim's inverse kinematics stops at a row without markers, but follows the time column over a gap.
        present = ~np.isnan(points[:, 0, 0])
        ticks, points = ticks[present], points[present]
        path, rate = folder / f"{name}.trc", f"{clock.fps:.9g}"
        facts = {"DataRate": rate, "CameraRate": rate, "NumFrames": len(ticks), "NumMarkers": len(names)}
        facts |= {"Units": options.units or USUAL_UNITS, "OrigDataRate": rate}
        facts |= {"OrigDataStartFrame": ticks[0] + 1, "OrigNumFrames": len(ticks)}
        head = [
            ["PathFileType", "4", "(X/Y/Z)", path.name],
            list(facts),
            [str(value) for value in facts.values()],
            ["Frame#", "Time", *(cell for label in names for cell in (label, "", ""))],
            ["", "", *(f"{axis}{number + 1}" for number in range(len(names)) for axis in "XYZ")],
            [],
        ]
        table = [ticks + 1, rounded(clock.seconds(ticks), 6), rounded(to_y_up(points).reshape(len(ticks), -1), 4)]
        with replacing(path) as scratch, scratch.open("wb") as file:
            file.writelines(("\t".join(cells) + "\n").encode() for cells in head)
            file.writelines(lines(table, b"\t"))
        written.append(path)
    with replacing(folder / MARKER_SET) as scratch:
        scratch.write_bytes((files("monomocap.export") / MARKER_SET).read_bytes())
    return [*written, folder / MARKER_SET]


def write_c3d(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `person_N.c3d` for everyone, with Z up. Every `C3D_PART_FRAMES` of the capture a new part begins."""
    clock, written = Clock.of(capture, options.fps), []
    for name, ticks, points in _trajectories(capture, clock, options):
        for part, rows in groups(ticks // C3D_PART_FRAMES):
            written.append(folder / (f"{name}_part_{part + 1}.c3d" if part else f"{name}.c3d"))
            facts = {
                "RATE": [clock.fps],
                "UNITS": [options.units or USUAL_UNITS],
                "LABELS": labels(capture.joint_names),
            }
            _write_part(written[-1], points[rows], int(ticks[rows[0]] % C3D_PART_FRAMES), facts)
    return written


def _write_part(path: Path, points: np.ndarray, first_frame: int, facts: dict[str, Any]) -> None:
    """Write (M, J, 3) points, with `facts` as the parameters of the POINT group."""
    import ezc3d  # slow to import, and TRC does without it

    c3d = ezc3d.c3d()
    for name, value in facts.items():
        c3d["parameters"]["POINT"][name]["value"] = value
    c3d.add_parameter("POINT", "X_SCREEN", ["+X"])
    c3d.add_parameter("POINT", "Y_SCREEN", ["+Z"])
    c3d["header"]["points"]["first_frame"] = first_frame
    c3d["data"]["points"] = np.pad(points, ((0, 0), (0, 0), (0, 1)), constant_values=1).T
    with replacing(path) as scratch:
        c3d.write(str(scratch))
        _check_whole(scratch, points[..., 0].size)


def _check_whole(path: Path, points: int) -> None:
    """ezc3d ignores every failure to write."""
    with path.open("rb") as file:
        first_block = int.from_bytes(file.read(C3D_DATA_START + 2)[C3D_DATA_START:], "little")
    size = path.stat().st_size
    if (
        first_block < 2
        or size < (first_block - 1) * C3D_BLOCK_BYTES + points * C3D_POINT_BYTES
        or size % C3D_BLOCK_BYTES
    ):
        raise OSError(errno.EIO, "Could not be written whole; is the disk full?")
