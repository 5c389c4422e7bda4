from dataclasses import replace

import numpy as np
import pytest
from figures import film, make_capture, walker
from scipy.spatial.transform import Rotation

from monomocap.core import BODY
from monomocap.core.skeleton import both
from monomocap.track.sides import repair_sides

LEGS = both("knee", "ankle", "heel", "big_toe")
PARTS = {"body": BODY.names, "legs": LEGS, "hips and legs": LEGS + both("hip"), "arms": both("elbow", "wrist")}


def filmed(person, times):
    truth = film(make_capture([person], times), identities=True)
    noise = np.random.default_rng(0).normal(0, 2, truth.keypoints.shape) * (1, 1, 0)
    return replace(truth, keypoints=truth.keypoints + noise)


def walking(heading_deg, fps=30):
    times = np.arange(4 * fps) / fps
    return filmed(walker(times, (1.5, 6), heading_deg), times)


def swapped(truth, names, frames):
    points, joints = truth.keypoints.copy(), BODY.indices(names)
    points[frames, joints] = truth.keypoints[frames, np.array(BODY.mirror)[joints]]
    return replace(truth, keypoints=points)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("frames", [slice(40, 41), slice(40, 58), slice(0, 9), slice(100, 120)])
def test_swaps_are_undone(part, frames):
    truth = walking(10)
    np.testing.assert_array_equal(repair_sides(swapped(truth, PARTS[part], frames)).keypoints, truth.keypoints)


@pytest.mark.parametrize("fps", [5, 10, 30, 120])
@pytest.mark.parametrize("heading_deg", [0, 45, 90])
def test_legs_that_pass_each_other_are_not_a_swap(heading_deg, fps):
    truth = walking(heading_deg, fps)
    np.testing.assert_array_equal(repair_sides(truth).keypoints, truth.keypoints)


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_a_pirouette_is_not_a_swap(fps):
    times = np.arange(3 * fps) / fps
    turns = Rotation.from_euler("z", 540 * times[:, None], degrees=True).as_matrix()
    truth = filmed(walker(times, (0, 0), stride=0) @ turns + (0, 5, 0), times)
    np.testing.assert_array_equal(repair_sides(truth).keypoints, truth.keypoints)


@pytest.mark.parametrize("apart", ["gap", "cut"])
def test_someone_may_turn_round_unseen(apart):
    turned = swapped(walking(0), BODY.names, slice(105, 120))
    turned = turned[abs(turned.frame - 97) > 7] if apart == "gap" else replace(turned, shot=turned.frame >= 105)
    np.testing.assert_array_equal(repair_sides(turned).keypoints, turned.keypoints)


def test_garbled_frames_do_not_turn_someone_round():
    truth = walking(0, fps=60)
    points, mirrored = truth.keypoints.copy(), truth.keypoints[:, list(BODY.mirror)]
    for frame, share in ((210, 0.9), (211, 0.5)):
        points[frame] += share * (mirrored[frame] - points[frame])
    np.testing.assert_array_equal(repair_sides(replace(truth, keypoints=points)).keypoints[212:], points[212:])
