"""BVH: one file per person, Y up, in metres unless other units are asked for."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.options import UNITS, Options
from monomocap.export.rig import Rig, children, solve_rig
from monomocap.export.timeline import Clock, tracks

# The usual order comes first, and is kept wherever it is safe.
EULER_ORDERS = ("ZXY", "YXZ", "YZX", "XZY", "ZYX", "XYZ")
# Up to here in the middle angle, the outer two move at most twice as fast as the bone does.
SAFE_MIDDLE_DEG = 60


def write_bvh(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `person_N.bvh` for everyone, and `bvh_timing.csv`, since a BVH file cannot say when it starts."""
    clock, scale = Clock.of(capture, options.fps), UNITS[options.units or "m"]
    written, timing = [], ["file,person,shot,start_frame,start_time_s,frames,fps"]
    for track in tracks(capture, options.in_place):
        ticks, _ = clock.cover(track.times, track.frame)
        rig = solve_rig(track, capture.joint_names).at(clock.seconds(ticks))
        path = folder / f"{track.name}.bvh"
        _write_rig(rig, path, clock.fps, scale)
        written.append(path)
        start = f"{capture.shot[track.frame[0]]},{ticks[0] + 1},{rig.times[0]:.6f}"
        timing.append(f"{path.name},{track.person},{start},{len(ticks)},{clock.fps:.9g}")
    path = folder / "bvh_timing.csv"
    with replacing(path) as scratch:
        scratch.write_text("\n".join(timing) + "\n")
    return [*written, path]


def _write_rig(rig: Rig, path: Path, fps: float, scale: float) -> None:
    channels = [rig.root * scale]

    def offset(vector: np.ndarray) -> str:
        return "OFFSET " + " ".join(f"{value:z.6f}" for value in vector * scale)

    def describe(name: str, root: bool) -> Iterator[str]:
        order, degrees = euler_angles(rig.turns[name])
        channels.append(degrees)
        moves = [f"{axis}position" for axis in "XYZ" if root] + [f"{axis}rotation" for axis in order]
        # Readers disagree on whether the root's positions replace its offset or add to it, so that offset is zero.
        inside = [offset(np.zeros(3) if root else rig.offsets[name]), f"CHANNELS {len(moves)} {' '.join(moves)}"]
        inside += [line for child in children(name) for line in describe(child, root=False)]
        if name in rig.tips:
            inside += ["End Site", "{", f"\t{offset(rig.tips[name])}", "}"]
        yield from (f"{'ROOT' if root else 'JOINT'} {name}", "{", *(f"\t{line}" for line in inside), "}")

    head = ["HIERARCHY", *describe("Hips", root=True), "MOTION", f"Frames: {len(rig.times)}"]
    with replacing(path) as scratch:
        np.savetxt(
            scratch, np.hstack(channels), "%.4f", header="\n".join([*head, f"Frame Time: {1 / fps:.10f}"]), comments=""
        )


def euler_angles(turns: Rotation) -> tuple[str, np.ndarray]:
    """Return the order of axes that keeps furthest from gimbal lock, and (N, 3) degrees in it that do not jump."""
    # The sine of an order's middle angle is the matrix entry in the row of its first axis and the column of its last.
    sines = np.maximum(np.abs(turns.as_matrix()).max(0), np.sin(np.radians(SAFE_MIDDLE_DEG)))
    order = min(EULER_ORDERS, key=lambda axes: sines["XYZ".index(axes[0]), "XYZ".index(axes[-1])])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # in gimbal lock the rotation is still right
        angles = turns.as_euler(order, degrees=True)
    twins = angles * (1, -1, 1) + 180  # the same rotations, from the far side of gimbal lock
    stay, cross = (np.abs((after[1:] - angles[:-1] + 180) % 360 - 180).sum(1) for after in (angles, twins))
    far_side = np.r_[0, np.cumsum(cross < stay)] % 2 == 1
    return order, np.unwrap(np.where(far_side[:, None], twins, angles), period=360, axis=0)
