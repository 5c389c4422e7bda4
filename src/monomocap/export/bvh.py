"""BVH: one file per person, Y up, in metres unless other units are asked for."""

import warnings
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.options import UNITS, Options
from monomocap.export.rig import BONE_INDEX, Rig, children, solve_rigs
from monomocap.export.text import DECIMALS, lines, rounded
from monomocap.export.timeline import Clock, tracks

# The usual order comes first, and is kept wherever it is safe.
EULER_ORDERS = ("ZXY", "YXZ", "YZX", "XZY", "ZYX", "XYZ")
# Up to here in the middle angle, the outer two move at most twice as fast as the bone does.
SAFE_MIDDLE_DEG = 60
# Angles that change by less from frame to frame neither wrap round nor pass through gimbal lock.
JUMP_DEG = 45


def write_bvh(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `person_N.bvh` for everyone, and `bvh_timing.csv`, since a BVH file cannot say when it starts."""
    clock, scale = Clock.of(capture, options.fps), UNITS[options.units or "m"]
    written, timing = [], ["file,person,shot,start_frame,start_time_s,frames,fps"]
    for track, solved in solve_rigs(tracks(capture, options.in_place), capture.joint_names):
        ticks, _ = clock.cover(track.times, track.frame)
        rig = solved.at(clock.seconds(ticks))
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
    orders, degrees = euler_angles(rig.turns)
    head, listed = ["HIERARCHY"], []

    def offset(vector: np.ndarray) -> str:
        return "OFFSET {:z.6f} {:z.6f} {:z.6f}".format(*(vector * scale).tolist())

    def describe(name: str, depth: int) -> None:
        listed.append(BONE_INDEX[name])
        moves = [f"{axis}position" for axis in "XYZ" if not depth] + [f"{axis}rotation" for axis in orders[listed[-1]]]
        tabs = "\t" * depth
        head.extend([f"{tabs}{'JOINT' if depth else 'ROOT'} {name}", tabs + "{"])
        # Readers disagree on whether the root's positions replace its offset or add to it, so that offset is zero.
        head.append(f"{tabs}\t{offset(rig.offsets[name] if depth else np.zeros(3))}")
        head.append(f"{tabs}\tCHANNELS {len(moves)} {' '.join(moves)}")
        for child in children(name):
            describe(child, depth + 1)
        if name in rig.tips:
            head.extend(f"{tabs}\t{line}" for line in ("End Site", "{", f"\t{offset(rig.tips[name])}", "}"))
        head.append(tabs + "}")

    describe("Hips", 0)
    head += ["MOTION", f"Frames: {len(rig.times)}", f"Frame Time: {1 / fps:.10f}", ""]
    channels = np.hstack([rig.root * scale, degrees[:, listed].reshape(len(degrees), -1)])
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write("\n".join(head).encode())
        file.writelines(lines([rounded(channels, DECIMALS)], b" "))


def euler_angles(turns: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Turn (N, B, 4) quaternions into each bone's order of axes and (N, B, 3) degrees in it that do not jump.

    The order is the one that keeps furthest from gimbal lock.
    """
    # The sine of an order's middle angle is the matrix entry in the row of its first axis and the column of its last.
    matrices = Rotation.from_quat(turns.reshape(-1, 4)).as_matrix().reshape(len(turns), -1, 3, 3)
    first, last = (["XYZ".index(order[place]) for order in EULER_ORDERS] for place in (0, -1))
    best = np.maximum(np.abs(matrices).max(0)[:, first, last], np.sin(np.radians(SAFE_MIDDLE_DEG))).argmin(1)
    angles = np.empty((*turns.shape[:2], 3))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # in gimbal lock the rotation is still right
        for index in set(best.tolist()):
            some = Rotation.from_quat(turns[:, best == index].reshape(-1, 4))
            angles[:, best == index] = some.as_euler(EULER_ORDERS[index], degrees=True).reshape(len(turns), -1, 3)
    jumpy = np.abs(np.diff(angles, axis=0)).max((0, 2), initial=0) > JUMP_DEG
    angles[:, jumpy] = _continuous(angles[:, jumpy])
    return [EULER_ORDERS[index] for index in best], angles


def _continuous(angles: np.ndarray) -> np.ndarray:
    twins = angles * (1, -1, 1) + 180  # the same rotations, from the far side of gimbal lock
    stay, cross = (np.abs((after[1:] - angles[:-1] + 180) % 360 - 180).sum(-1) for after in (angles, twins))
    far_side = np.cumulative_sum(cross < stay, axis=0, include_initial=True) % 2 == 1
    return np.unwrap(np.where(far_side[..., None], twins, angles), period=360, axis=0)
