"""One body for each person: fixed bones, joints on their rays, and no jitter."""

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core.body import axes, length, unit
from monomocap.core.parallel import chunks
from monomocap.core.skeleton import BODY, SIDES, both, mirrored
from monomocap.lift import Lifted
from monomocap.solve.smoothing import smooth

PELVIS = BODY.index("pelvis")
# Limbs carry little motion above this; what is faster is mostly the detector's jitter.
POSE_CUTOFF_HZ = 5.0
# The lifter's error across the line of sight, in statures. A detection that is more exact than this wins.
LIFTER_ERROR = 0.012
# A detection farther than this from the lifted joint, in statures, was rejected by the lifter for a reason.
OUTLIER = 0.04
# Depth is so much less certain that a joint gives way this many times more readily along its ray than across it.
DEPTH_GIVE = 6.0
RELAXATIONS = 6
# Hardly any bone turns faster than this. One that seems to has been seen the wrong way round for a moment.
FASTEST_TURN_RAD_S, LARGEST_TURN_RAD = np.radians(1200), np.radians(60)
EASINGS = 40
# On more rows than this, matrix products start threads that cost more than they gain.
RELAXED_ROWS = 500

_TWINS = [[end for _, end in BODY.edges].index(mirrored(end)) for _, end in BODY.edges]
# Each rigid part: the joint that it turns about, and the joints whose sums give its right and its up.
_RIGID_PARTS = [("neck", ("head_top", "nose", *both("ear")), (0, 0, -1, 1), (1, 1, 0, 0))] + [
    (f"{side}_ankle", (f"{side}_heel", f"{side}_big_toe"), (1, 0), (-1, 1)) for side in SIDES
]
_INCIDENCE = BODY.bones(np.eye(len(BODY), dtype=np.float32))


def fit_body(lifted: Lifted, times: np.ndarray, pieces: list[slice]) -> np.ndarray:
    """Return one person's (R, J, 3) joints, in statures from the camera, given the rows of each unbroken piece."""
    shape = _onto_rays(lifted, times)
    root, pose = shape[:, [PELVIS]], shape - shape[:, [PELVIS]]
    # A bone shows its length best where it lies across the view and the lifter is sure of it.
    bones, sight = _INCIDENCE @ shape, unit(root[:, 0])
    spans = length(bones)
    across = 1.01 - np.square((bones @ sight[..., None])[..., 0] / np.maximum(spans, 1e-12))
    trust = np.square(across**2 / lifted.joint_bound[:, BODY.children])
    lengths = (spans * trust).sum(0, float) / trust.sum(0, float)
    lengths = ((lengths + lengths[_TWINS]) / 2).astype(pose.dtype)
    for rows in pieces:
        pose[rows] = smooth(pose[rows], times[rows], POSE_CUTOFF_HZ, order=3)
    give = (lifted.joint_bound + np.median(lifted.joint_bound)) ** 2
    for part in chunks(len(pose), RELAXED_ROWS):
        pose[part] = _relax(pose[part], sight[part], lengths, give[part])
    centre = pose[:, BODY.indices(both("hip"))].mean(1, keepdims=True)
    largest_turn = np.minimum(FASTEST_TURN_RAD_S * np.diff(times), LARGEST_TURN_RAD)
    largest_turn[[rows.start - 1 for rows in pieces[1:]]] = np.pi
    return root + centre + _make_rigid(pose, lengths, largest_turn)


def _onto_rays(lifted: Lifted, times: np.ndarray) -> np.ndarray:
    """Move joints towards the rays on which they were seen, as far as the detector has earned."""
    seen = lifted.score > 0
    miss = lifted.rays * np.einsum("rjc,rjc->rj", lifted.rays, lifted.shape)[..., None] - lifted.shape
    # The lifter follows real motion, so what changes in the miss from one frame to the next is the detector's noise.
    steady = seen[1:] & seen[:-1]
    jitter = np.median(length(np.diff(miss, axis=0))[steady]) if steady.any() else OUTLIER
    share = lifted.score**2 / (1 + (2 * jitter / LIFTER_ERROR) ** 2) / (1 + np.square((length(miss) / OUTLIER) ** 2))
    shape = lifted.shape + miss * share[..., None]
    shape[:, PELVIS] = shape[:, BODY.indices(both("hip"))].mean(1)
    return shape


def _relax(pose: np.ndarray, sight: np.ndarray, lengths: np.ndarray, give: np.ndarray) -> np.ndarray:
    """Bring bones near their lengths, mostly along the (R, 3) line of sight, moving joints by their (R, J) give."""
    # Transposed, so that NumPy's inner loops run over the rows and not over three coordinates.
    pose, sight, give = pose.T.copy(), sight.T.copy()[:, None], give.T.copy()
    # Each joint's give is shared among its bones, so that their corrections do not overshoot together.
    moved, yielded = give / np.sqrt(np.abs(_INCIDENCE).sum(0))[:, None], np.abs(_INCIDENCE) @ give
    for _ in range(RELAXATIONS):
        along = _INCIDENCE @ pose
        spans = np.sqrt(np.square(along).sum(0))
        along /= np.maximum(spans, 1e-12)
        depth = (along * sight).sum(0)
        force = (lengths[:, None] - spans) / (yielded * (1 + (DEPTH_GIVE - 1) * depth**2))
        pose += moved * (_INCIDENCE.T @ ((along + (DEPTH_GIVE - 1) * depth * sight) * force))
    return pose.T


def _ease(directions: np.ndarray, largest_turn: np.ndarray) -> np.ndarray:
    """Spread every turn of (R, B, C) unit vectors that exceeds the (R - 1,) largest over the frames around it."""
    longest = 2 * np.sin(largest_turn / 2) + 1e-3
    row, bone = np.nonzero(length(np.diff(directions, axis=0)) > longest[:, None])
    for _ in range(EASINGS):
        if not len(row):
            break
        pull = (directions[row + 1, bone] - directions[row, bone]) / 4
        for end, sign in ((row, 1), (row + 1, -1)):
            directions[end, bone] = unit(directions[end, bone] + sign * pull)
        around = np.unique((row[:, None] + (-1, 0, 1)).clip(0, len(longest) - 1) * directions.shape[1] + bone[:, None])
        row, bone = np.divmod(around, directions.shape[1])
        sharp = length(directions[row + 1, bone] - directions[row, bone]) > longest[row]
        row, bone = row[sharp], bone[sharp]
    return directions


def _ease_frames(frames: np.ndarray, largest_turn: np.ndarray) -> np.ndarray:
    """The same for (R, 3, 3) rotations. Their quaternions are unit vectors that turn by half as much."""
    if (np.einsum("rab,rab->r", frames[1:], frames[:-1]) >= 1 + 2 * np.cos(largest_turn) - 1e-6).all():
        return frames
    # Joints that coincide give no rotation at all.
    turns = Rotation.from_matrix(np.where(np.linalg.det(frames)[:, None, None] > 0.5, frames, np.eye(3))).as_quat()
    turns[1:] *= np.cumprod(np.where(np.vecdot(turns[1:], turns[:-1]) < 0, -1, 1))[:, None]
    return Rotation.from_quat(_ease(turns[:, None], largest_turn / 2)[:, 0]).as_matrix()


def _make_rigid(pose: np.ndarray, lengths: np.ndarray, largest_turn: np.ndarray) -> np.ndarray:
    """Give every bone its exact length, and the pelvis, head and feet one shape throughout."""
    left, right = BODY.indices(both("hip"))
    pose[:, PELVIS] = (pose[:, left] + pose[:, right]) / 2
    bones = _ease(unit(_INCIDENCE @ pose), largest_turn) * lengths[:, None]
    for pivot, joints, rightwards, upwards in _RIGID_PARTS:
        part = [BODY.edges.index((pivot, joint)) for joint in joints]
        frame = axes(*(np.array([rightwards, upwards], float) @ bones[:, part]).swapaxes(0, 1))
        local = unit((bones[:, part] @ frame.swapaxes(1, 2)).mean(0)) * lengths[part, None]
        bones[:, part] = local @ _ease_frames(frame, largest_turn)
    return BODY.assemble(bones)
