"""C3D: each person's joints as markers with Z up."""

import errno
from pathlib import Path
from typing import Any

import ezc3d
import numpy as np

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.core.rows import groups
from monomocap.export.markers import USUAL_UNITS, labels, trajectories
from monomocap.export.options import Options
from monomocap.export.timeline import Clock

# C3D numbers its frames with 16 bits, and the ways around that differ from reader to reader.
C3D_PART_FRAMES = 65_000
# The byte at which the header names the first block of points, counted from 1, and the sizes of a block and a point.
C3D_DATA_START, C3D_BLOCK_BYTES, C3D_POINT_BYTES = 16, 512, 16


def write_c3d(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `person_N.c3d` for everyone, with Z up. Every `C3D_PART_FRAMES` of the capture a new part begins."""
    clock, written = Clock.of(capture, options.fps), []
    for name, ticks, points in trajectories(capture, clock, options):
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
