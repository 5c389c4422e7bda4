"""Identities for a whole recording: the online tracker, and then what hindsight can mend."""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints, Progress, silent
from monomocap.core.junk import shows_body
from monomocap.core.rows import frame_rate, groups
from monomocap.track.background import camera_moves
from monomocap.track.doubles import absorb_shadows, fuse, twins
from monomocap.track.gaps import fill_gaps
from monomocap.track.links import link
from monomocap.track.online import Tracker
from monomocap.track.outliers import blank_outliers
from monomocap.track.returns import join_returns
from monomocap.track.sides import repair_sides
from monomocap.track.sightings import STRONG, Sightings
from monomocap.track.timeline import beginnings

# Progress is reported once in this many frames.
REPORT_EVERY = 200
# While nobody moves more than this a frame or comes within this of another, in statures, no identity can change...
CALM_STEP, CALM_ROOM = 0.08, 0.25
# ...and one frame in this time is enough to keep the tracker's filters current.
CALM_S = 0.125
# Who came out of a longer gap than this is decided again, with hindsight.
DOUBTFUL_GAP_S = 0.15
# Sure links are made first, so that the doubtful ones are judged on longer pieces.
LINK_LIMITS = (0.0, 7.0)
# A track is a ghost unless it adds up to this many seconds of strong detections, or to this share of a short shot.
GHOST_S, GHOST_SHARE = 0.25, 0.3
# In a shot of no more frames than this, time cannot tell ghosts from people, and everyone stays.
FEW_FRAMES = 3
# Within this many statures of the image's edge, a track's first and last rows are dropped while they are weaker than
# this share of its usual strength: the person is all but gone, and the detector draws a whole body on the rest.
EDGE, FRAYED_SHARE = 0.15, 0.6
# So are rows smaller than this share of the size in the track's first or last seconds: a whole body drawn on an arm.
SHRUNK_SHARE, FRAYED_S = 0.7, 1.0


def track(keypoints: Keypoints, progress: Progress = silent) -> Keypoints:
    """Say who is who, repair left and right, and add rows of NaN for short gaps. Rows are sorted by frame, then person.

    People are numbered from 1 as they appear, and from left to right. Identities that are given stay as they are.
    """
    if keypoints.person is not None:
        if not (shown := shows_body(keypoints)).all():
            keypoints = replace(keypoints, keypoints=np.where(shown[:, None, None], keypoints.keypoints, np.nan))
        return fill_gaps(repair_sides(keypoints))
    return fill_gaps(blank_outliers(repair_sides(_identify(keypoints, progress))))


def _identify(keypoints: Keypoints, progress: Progress) -> Keypoints:
    seen = Sightings.of(keypoints)
    order = np.lexsort((seen.weight.sum(1), seen.centre.imag, seen.centre.real, keypoints.frame))
    order = order[(shows_body(keypoints) & (seen.strength > 0))[order]]
    keypoints, seen = keypoints[order], seen[order]
    if (twin := twins(keypoints, seen)).any():
        keypoints, seen = keypoints[~twin], seen[~twin]
    if not len(keypoints):
        return replace(keypoints, person=keypoints.frame)
    piece = _cut_at_gaps(keypoints, _follow(keypoints, seen, progress))
    for limit in LINK_LIMITS:
        keypoints, seen, piece = fuse(keypoints, seen, absorb_shadows(keypoints, seen, piece))
        piece = link(keypoints, seen, piece, limit)
    real = ~_ghosts(keypoints, seen, piece) & ~_frayed(keypoints, seen, piece)
    if not real.all():
        keypoints, seen, piece = keypoints[real], seen[real], piece[real]
    piece = join_returns(keypoints, seen, piece)
    _, first, index = np.unique(piece, return_index=True, return_inverse=True)
    return replace(keypoints, person=np.argsort(np.argsort(first))[index] + 1)


def _follow(keypoints: Keypoints, seen: Sightings, progress: Progress) -> np.ndarray:
    """Run a fresh online tracker through each shot, and return its (R,) identities."""
    frames, moves = len(keypoints.timestamps), camera_moves(keypoints)
    bounds = np.searchsorted(keypoints.frame, np.arange(frames + 1)).tolist()
    cut, skipped = beginnings(keypoints.shot).tolist(), _uneventful(keypoints, seen).tolist()
    moving = [] if moves is None else (moves != np.eye(3)).any((1, 2)).tolist()
    ids = np.zeros(len(seen), np.int64)
    for frame, time_s in enumerate(keypoints.timestamps.tolist()):
        if cut[frame]:
            tracker = Tracker()
        rows = slice(bounds[frame], bounds[frame + 1])
        if moves is not None and moving[frame]:
            tracker.follow_camera(moves[frame])
        ids[rows] = ids[bounds[frame - 1] : rows.start] if skipped[frame] else tracker.update(seen[rows], time_s)
        if (frame + 1) % REPORT_EVERY == 0 or frame + 1 == frames:
            progress("Tracking", frame + 1, frames)
    return ids


def _uneventful(keypoints: Keypoints, seen: Sightings) -> np.ndarray:
    """Return (T,) frames that the tracker need not see, as the same people stand well apart in the same order."""
    frame, frames = keypoints.frame, len(keypoints.timestamps)
    counts = np.bincount(frame, minlength=frames)
    before = np.maximum(np.arange(len(frame)) - counts[frame], 0)
    restless = np.abs(seen.centre - seen.centre[before]) > CALM_STEP * np.minimum(seen.size_px, seen.size_px[before])
    room_px = CALM_ROOM * np.maximum(seen.size_px[1:], seen.size_px[:-1])
    restless[1:] |= (np.diff(frame) == 0) & (np.diff(seen.centre.real) < room_px)
    eventful = beginnings(counts) | beginnings(keypoints.shot) | (np.bincount(frame, restless, frames) > 0)
    return ~(eventful | np.roll(eventful, -1) | beginnings(keypoints.timestamps // CALM_S))


def _cut_at_gaps(keypoints: Keypoints, ids: np.ndarray) -> np.ndarray:
    """Return (R,) labels of pieces that span neither a cut nor a doubtful gap."""
    order = np.lexsort((keypoints.frame, ids))
    frame = keypoints.frame[order]
    new = beginnings(ids[order]) | beginnings(keypoints.shot[frame])
    new[1:] |= keypoints.timestamps[frame[1:] - 1] - keypoints.timestamps[frame[:-1]] > DOUBTFUL_GAP_S
    piece = np.empty_like(ids)
    piece[order] = np.cumsum(new) - 1
    return piece


def _frayed(keypoints: Keypoints, seen: Sightings, piece: np.ndarray) -> np.ndarray:
    """Return (R,) whether a row is a weak or shrunken beginning or end of a track, at the edge of the image."""
    centre = np.stack([seen.centre.real, seen.centre.imag], 1)
    room_px = np.minimum(centre, keypoints.image_size - centre).min(1)
    frayed, recent = np.zeros(len(piece), bool), max(round(FRAYED_S * frame_rate(keypoints.timestamps)), 1)
    for _, rows in groups(piece, keypoints.frame):
        weak_below = FRAYED_SHARE * np.median(seen.strength[rows])
        for inwards in (rows, rows[::-1]):
            size_px, usual_px = seen.size_px[inwards], np.median(seen.size_px[inwards[:recent]])
            poor = (seen.strength[inwards] < weak_below) | (size_px < SHRUNK_SHARE * usual_px)
            at_edge = room_px[inwards] < EDGE * np.maximum(size_px, usual_px)
            frayed[inwards] |= np.logical_and.accumulate(poor & at_edge)
    return frayed


def _ghosts(keypoints: Keypoints, seen: Sightings, piece: np.ndarray) -> np.ndarray:
    """Return (R,) whether a row's track is too short or too weak to be a person."""
    # Some detectors score everyone low, so strength is judged against the recording's better detections.
    strong = min(STRONG, np.percentile(seen.strength, 90) / 2)
    evidence = np.bincount(piece, np.minimum(seen.strength / strong, 1) ** 3)[piece]
    frames = np.bincount(keypoints.shot)[keypoints.shot[keypoints.frame]]
    return (evidence < np.minimum(GHOST_S * frame_rate(keypoints.timestamps), GHOST_SHARE * frames)) & (
        frames > FEW_FRAMES
    )
