"""Rows for the frames in which someone is briefly hidden."""

from dataclasses import replace

import numpy as np

from monomocap.core import Keypoints
from monomocap.track.timeline import counting

# The lifter can infer about this much of a person's motion from what comes before and after.
LONGEST_GAP_S = 1.0


def fill_gaps(keypoints: Keypoints) -> Keypoints:
    """Add rows of NaN wherever a person is missing briefly within a shot, and sort by frame, then person."""
    assert keypoints.person is not None
    source, frame = gapless(keypoints, keypoints.person)
    final = np.lexsort((keypoints.person[source], frame))
    source, frame = source[final], frame[final]
    added = frame != keypoints.frame[source]
    points = keypoints.keypoints.take(source, 0)
    points[added] = np.nan
    appearance = None if keypoints.appearance is None else keypoints.appearance[source]
    if appearance is not None:
        appearance[added] = np.nan
    return replace(keypoints, keypoints=points, frame=frame, person=keypoints.person[source], appearance=appearance)


def gapless(keypoints: Keypoints, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay out the tracks that (R,) labels name with their brief gaps. Return each place's latest row, and its frame."""
    order = np.lexsort((keypoints.frame, labels))
    before, after = keypoints.frame[order[:-1]], keypoints.frame[order[1:]]
    same = (np.diff(labels[order]) == 0) & (keypoints.shot[before] == keypoints.shot[after])
    hidden_s = keypoints.timestamps[after - 1] - keypoints.timestamps[before]
    frames = np.ones(len(order), int)
    frames[:-1] = np.where(same & (hidden_s <= LONGEST_GAP_S + 1e-6), after - before, 1)
    row, step = counting(frames)
    return order[row], keypoints.frame[order[row]] + step
