from dataclasses import replace

import numpy as np
import pytest
from figures import film, make_capture

import monomocap


def all_zero(points):
    return np.zeros_like(points) + np.array([0, 0, 1])


def one_joint(points):
    return points * (np.arange(points.shape[1]) == 4)[:, None] + np.array([9, 0, 0])


def far_outside(points):
    return points + np.array([2000, 0, 0])


@pytest.mark.parametrize("identities", [False, True])
@pytest.mark.parametrize("spoil", [all_zero, one_joint, far_outside])
def test_what_is_no_body_changes_nobody(spoil, identities):
    clean = film(make_capture(times=np.arange(20) / 30), identities)
    points, frame = np.concatenate([spoil(clean.keypoints[::2]), clean.keypoints]), np.r_[:20, clean.frame]
    person = np.r_[np.zeros(20), clean.person] if identities else None
    spoilt = monomocap.run(replace(clean, keypoints=points, frame=frame, person=person))
    np.testing.assert_array_equal(spoilt.positions, monomocap.run(clean).positions)
