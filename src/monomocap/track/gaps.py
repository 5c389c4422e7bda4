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
    order = np.lexsort((keypoints.frame, keypoints.person))
    frame, person = keypoints.frame[order], keypoints.person[order]
    before, after = frame[:-1], frame[1:]
    same = (np.diff(person) == 0) & (keypoints.shot[before] == keypoints.shot[after])
    hidden_s = keypoints.timestamps[after - 1] - keypoints.timestamps[before]
    gap, step = counting(np.where(same & (hidden_s <= LONGEST_GAP_S + 1e-6), after - before - 1, 0))

    frame, person = np.append(frame, before[gap] + 1 + step), np.append(person, person[gap])
    final = np.lexsort((person, frame))
    source, added = np.append(order, order[gap])[final], final >= len(order)
    points = keypoints.keypoints[source]
    points[added] = np.nan
    appearance = None if keypoints.appearance is None else keypoints.appearance[source]
    if appearance is not None:
        appearance[added] = np.nan
    return replace(keypoints, keypoints=points, frame=frame[final], person=person[final], appearance=appearance)
