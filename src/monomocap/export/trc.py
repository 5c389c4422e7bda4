"""TRC: each person's joints as markers with Y up, and beside them what OpenSim needs."""

from pathlib import Path

import numpy as np

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export import opensim
from monomocap.export.markers import USUAL_UNITS, labels, trajectories
from monomocap.export.options import Options
from monomocap.export.text import DECIMALS, TIME_DECIMALS, lines, rounded
from monomocap.export.timeline import Clock, to_y_up


def write_trc(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `person_N.trc` for everyone, with OpenSim's setups if no marker is missing."""
    clock, names, written = Clock.of(capture, options.fps), labels(capture.joint_names), []
    for name, ticks, points in trajectories(capture, clock, options):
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
        times = rounded(clock.seconds(ticks), TIME_DECIMALS)
        table = [ticks + 1, times, rounded(to_y_up(points).reshape(len(ticks), -1), DECIMALS)]
        with replacing(path) as scratch, scratch.open("wb") as file:
            file.writelines(("\t".join(cells) + "\n").encode() for cells in head)
            file.writelines(lines(table, b"\t"))
        written.append(path)
        if set(opensim.MARKERS) <= set(names):
            written += opensim.write_setups(path, times[0], times[-1])
    return [*written, *opensim.write_shared(folder)]
