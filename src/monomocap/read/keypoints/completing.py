"""From what a file says, and what the user adds, to `Keypoints`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monomocap.core.camera import checked_image_size
from monomocap.core.errors import InputError
from monomocap.core.keypoints import Keypoints
from monomocap.read.folders import frame_order
from monomocap.read.keypoints import units
from monomocap.read.keypoints.continuity import looks_of, people_continue
from monomocap.read.keypoints.detections import Detections, check_counts
from monomocap.read.keypoints.frames import every_frame, numbers_from_times
from monomocap.read.keypoints.layouts import LAYOUTS, named_layout
from monomocap.read.keypoints.names import joint_numbers, our_names
from monomocap.read.keypoints.shapes import possible_layouts
from monomocap.read.sanity import check_human, sane, strays
from monomocap.read.timing import check_fps

# Detectors guess a few joints beyond the border; more than this share there means that the size is wrong.
OUTSIDE_LIMIT = 0.3
# COCO's results keep every box, however unlikely. This is the threshold that Ultralytics applies by default.
LEAST_CONFIDENCE = 0.25


@dataclass(frozen=True)
class Hints:
    """What the user says about a file that does not say it itself."""

    fps: float | None
    image_size: tuple[int, int] | None
    skeleton: str | None
    stills: bool | None

    def check_size(self, stated: tuple[int, int]) -> None:
        """Refuse an image size other than the one that the file states."""
        if self.image_size not in (None, stated):
            raise InputError("its keypoints are in an image of {}x{}; leave out --image-size".format(*stated))


def complete(found: Detections, hints: Hints) -> Keypoints:
    """Settle the joints, the units and the times, or name at once all the options that this takes."""
    facts, fps = found.facts, hints.fps or found.facts.fps
    check_fps(fps)
    check_counts(people=int(np.bincount(found.frame).max(initial=0)))
    names = _stated_names(found, hints.skeleton)
    size = _to_pixels(found, hints)
    order, numbers = frame_order(found.labels)
    units.rescale_scores(found.points, facts.notes)
    rows = np.flatnonzero(units.has_size(found.points) & ~_disbelieved(found))
    rows = rows[np.argsort(order[found.frame[rows]], kind="stable")]
    found.points, frame = found.points[rows], order[found.frame[rows]]
    points = found.points
    frames = int(order.max(initial=-1)) + 1
    times = None if found.times is None else found.times[np.unique(order, return_index=True)[1]]
    stills = _stills(found, frame, numbers, hints.stills)

    needed = {"image size": "--image-size WxH"} if size is None else {}
    if fps is None and times is None and not stills and frames > 1:
        needed["frame rate"] = "--fps N" + (" (or --stills for unrelated photographs)" if hints.stills is None else "")
    names = names or _likely_names(points, facts.usual_layout, needed)
    if needed or size is None:
        raise InputError(f"holds no {' and no '.join(needed)}; give {' and '.join(needed.values())}")

    looks = None
    if stills or numbers is None:
        timestamps, shot = np.arange(frames) / (fps or 1.0), np.arange(frames)
    else:
        if times is not None and isinstance(numbers, range) and frames > 1:
            numbers = numbers_from_times(times)
        index, timestamps = every_frame(
            numbers, times, hints.fps or (fps if times is None else None), facts.first_number
        )
        frame, shot = index[frame], np.zeros(len(timestamps), int) if found.shot is None else found.shot
        looks = looks_of(points, frame, None if found.identity is None else found.identity[rows])
    metadata = {"notes": facts.notes} if facts.notes else {}
    return sane(Keypoints(points, frame, timestamps, names, size, shot=shot, appearance=looks, metadata=metadata))


def _stated_names(found: Detections, skeleton: str | None) -> tuple[str, ...] | None:
    """Return the joints as the file or else the user names them. Joints that are only numbered are put in order."""
    stated, count = found.facts.joint_names, found.points.shape[1]
    if not len(found.points):
        found.points = np.zeros((0, len(named_layout(skeleton or "coco17")), 3), np.float32)
        return named_layout(skeleton or "coco17")
    if stated and (numbers := joint_numbers(stated)) and len(stated) == count:
        count = max(numbers) + 1
        check_counts(joints=count, rows=len(found.points))
        points = np.full((len(found.points), count, 3), np.nan, np.float32)
        points[:, numbers], found.points = found.points, points
    elif stated:
        # COCO-WholeBody's annotations name the body's joints only.
        whole = count == len(LAYOUTS["wholebody133"]) and tuple(stated) == LAYOUTS["coco17"]
        names = LAYOUTS["wholebody133"] if whole else our_names(stated)
        check_human(names)
        if len(names) != count:
            raise InputError(f"names {len(names)} joints, but has {count} a person")
        return names
    if skeleton is not None and len(named_layout(skeleton)) != count:
        raise InputError(f"has {count} joints a person, but --skeleton {skeleton} has {len(named_layout(skeleton))}")
    return None if skeleton is None else named_layout(skeleton)


def _likely_names(points: np.ndarray, usual: str | None, needed: dict[str, str]) -> tuple[str, ...]:
    """Return the joints as their places show them, or else add to `needed` what is unclear and the option for it."""
    layouts = possible_layouts(points, usual)
    if len(layouts) == 1 or not len(points):
        return LAYOUTS[layouts[0]]
    if layouts:
        needed[f"clear order of its {points.shape[1]} joints"] = f"--skeleton {' or '.join(layouts)}"
    else:
        needed[f"bodies in the usual order of {points.shape[1]} joints"] = "--skeleton NAME if it is that order"
    return ()


def _to_pixels(found: Detections, hints: Hints) -> tuple[int, int] | None:
    """Turn the points into pixels of one image and blank the unseen, in place. Returns its size, if that is known."""
    points, stated = found.points, found.facts.sizes
    units.blank_unseen(points)
    points[~units.has_size(points)] = np.nan
    origin = units.share_origin(points, found.facts.centred_shares)
    size, sizes = hints.image_size, None
    if stated:
        each = [stated.get(label, stated.get(None)) for label in found.labels]
        if None in each:
            raise InputError(f"states the sizes of its images, but not that of {found.labels[each.index(None)]!r:.60}")
        sizes = np.array(each, np.float32).reshape(-1, 2)
    if sizes is not None and len(sizes):
        # As with photographs of several sizes, each is scaled to the same longer side and centred on one canvas.
        scale = sizes.max() / sizes.max(1, keepdims=True)
        size = checked_image_size(np.ceil((sizes * scale).max(0).round(2)))
        if (sizes == size).all():
            hints.check_size(size)
    if size is None:
        return None
    with np.errstate(over="ignore"):
        if origin is not None:
            whole = np.array(size, np.float32) if sizes is None else sizes[found.frame, None]
            points[..., :2] = (points[..., :2] - origin) / (1 - origin) * whole
        if sizes is not None and (sizes != size).any():
            shift = (size - sizes * scale) / 2
            points[..., :2] = points[..., :2] * scale[found.frame, None] + shift[found.frame, None]
    points[~np.isfinite(points).all(-1)] = np.nan
    points[strays(points, size)] = np.nan
    x, y = points[..., 0], points[..., 1]
    if origin is None and ((x > size[0]) | (y > size[1])).sum() > OUTSIDE_LIMIT * np.isfinite(x).sum():
        reach = f"({np.nanmax(x):.0f}, {np.nanmax(y):.0f})"
        raise InputError(f"its keypoints reach {reach}, far outside --image-size {size[0]}x{size[1]}")
    return size


def _disbelieved(found: Detections) -> np.ndarray:
    """Return (R,) whether a row is below the threshold that its file was never put through."""
    nobody = np.zeros(len(found.points), bool)
    if found.confidence is None or not (found.confidence >= LEAST_CONFIDENCE).any():
        return nobody
    # The score is the box's confidence times that of its joints, so faint people alone show no lack of a threshold.
    if not (found.confidence < LEAST_CONFIDENCE * np.nan_to_num(found.points[..., 2]).mean(1)).any():
        return nobody
    low = found.confidence < LEAST_CONFIDENCE
    found.facts.notes.append(
        f"Of {len(low):,} detections, the {low.sum():,} that score below {LEAST_CONFIDENCE} are left out."
    )
    return low


def _stills(found: Detections, frame: np.ndarray, numbers: Sequence[int] | None, said: bool | None) -> bool:
    """Decide whether the frames are unrelated photographs."""
    timed = found.facts.video or found.times is not None
    if said is None and not timed and not people_continue(found.points, frame):
        found.facts.notes.append(
            "People do not continue from frame to frame, so these are taken as unrelated photographs."
        )
        return True
    if numbers is None and not said and (said is False or len(np.unique(frame)) > 1):
        raise InputError(
            f"the frames from {found.labels[0]!s:.60} to {found.labels[-1]!s:.60} are not numbered as one video's; "
            "keep one video in a file or folder, or give --stills for unrelated photographs"
        )
    return bool(said) or numbers is None
