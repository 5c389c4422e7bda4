from dataclasses import replace

import numpy as np
from figures import film, make_capture, walker

from monomocap.core import BODY
from monomocap.core.skeleton import both
from monomocap.track import Sightings, Tracker

TIMES = np.arange(90) / 30


def follow(keypoints):
    tracker, seen = Tracker(), Sightings.of(keypoints)
    frames = enumerate(keypoints.timestamps)
    return np.concatenate([tracker.update(seen[keypoints.frame == frame], time_s) for frame, time_s in frames])


def standing(*places):
    return film(make_capture([walker(TIMES, place, 180, stride=0) for place in places], TIMES), identities=True)


def test_someone_who_passes_behind_another_comes_out_as_themselves():
    people = [walker(TIMES, (0, 5), 180, stride=0), walker(TIMES, (1.5, 6), 90)]
    truth = film(make_capture(people, TIMES), identities=True)
    truth = truth[(truth.person == 1) | (abs(truth.keypoints[:, BODY.index("pelvis"), 0] - 640) > 45)]
    assert len(truth) < 170
    np.testing.assert_array_equal(follow(truth), truth.person)


def test_a_track_ends_after_a_long_absence():
    truth = standing((0, 5))
    assert set(follow(truth[(truth.frame < 10) | (truth.frame > 60)])) == {1, 2}


def test_strong_detections_choose_first():
    truth = standing((0, 5))[:4]
    last = truth.keypoints[-1]
    points = np.concatenate([truth.keypoints[:3], [last * (1, 1, 0.4), last + np.array([8, 0, 0])]])
    assert follow(replace(truth, keypoints=points, frame=[0, 1, 2, 3, 3], person=None))[-2:].tolist() == [2, 1]


def test_the_gallery_remembers_looks_from_before_an_occlusion():
    truth = standing((-0.1, 5), (0.1, 5))
    truth = truth[(truth.frame < 40) | (truth.frame == 65)]
    who = np.where(truth.frame == 65, 3 - truth.person, truth.person)
    looks = np.array([[0.8, 0.6], [1, 0], [0.28, 0.96]])[np.where(abs(truth.frame - 35) < 6, 0, who)]
    assert follow(truth)[-2:].tolist() == [1, 2]
    assert follow(replace(truth, appearance=looks))[-2:].tolist() == [2, 1]


def test_part_of_a_body_gives_its_middle_and_size():
    whole = standing((0, 6))[:1]
    names = both("shoulder", "hip")
    part = Sightings.of(replace(whole, keypoints=whole.keypoints[:, BODY.indices(names)], joint_names=names))
    stature_px = np.ptp(whole.keypoints[0, :, 1])
    assert abs(part.centre - Sightings.of(whole).centre) < 0.05 * stature_px
    np.testing.assert_allclose(part.size_px, stature_px, rtol=0.1)
