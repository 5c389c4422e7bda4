import cv2
import numpy as np
import pytest

from monomocap.core import InputError
from monomocap.core.skeleton import both
from monomocap.detect import detect
from monomocap.detect.appearance import SIZE, describe
from monomocap.read.footage import Footage
from monomocap.read.picture import Picture

NAMES = both("shoulder", "hip", "knee")
PERSON = np.array([[40, 20, 1], [20, 20, 1], [40, 50, 1], [20, 50, 1], [38, 80, 1], [22, 80, 1]], float)


def scenery(seed):
    blocks = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return cv2.resize(blocks, (160, 120), interpolation=cv2.INTER_NEAREST)


def footage(images, stills=False):
    return Footage(
        lambda: ((n / 10, Picture(image)) for n, image in enumerate(images)), (160, 120), len(images), stills, {"a": 1}
    )


class Scripted:
    joint_names = NAMES

    def __init__(self, *answers):
        self.answers, self.frames, self.resets = answers, 0, []

    def reset(self):
        self.resets.append(self.frames)

    def __call__(self, image, seconds):
        self.frames += 1
        return self.answers[(self.frames - 1) % len(self.answers)]


def test_a_users_detector_fills_every_field_and_its_empty_people_are_dropped():
    steps = []
    detector = Scripted([PERSON], [], [PERSON, PERSON * 0, np.add(PERSON, [60, 0, 0])])
    keypoints = detect(footage([scenery(0)] * 3), detector, progress=lambda *step: steps.append(step[1:]))
    assert keypoints.frame.tolist() == [0, 2, 2]
    assert keypoints.keypoints[2, 0].tolist() == [100, 20, 1]
    assert (keypoints.joint_names, keypoints.person, keypoints.metadata) == (NAMES, None, {"a": 1})
    assert keypoints.appearance.shape == (3, SIZE)
    assert (keypoints.background == np.eye(3)).all()
    assert steps == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(("stills", "starts"), [(False, [0, 2]), (True, [0, 1, 2, 3])])
def test_the_detector_forgets_at_each_new_shot(stills, starts):
    detector = Scripted([])
    keypoints = detect(footage([scenery(seed) for seed in (0, 0, 1, 1)], stills), detector)
    assert detector.resets == starts == np.unique(keypoints.shot, return_index=True)[1].tolist()
    assert len(keypoints) == 0


def test_people_found_in_hindsight_take_their_place_among_the_rows():
    class Wise(Scripted):
        def follow(self, shot, every_frame):
            frames = len(list(shot))
            yield from [[PERSON, np.add(PERSON, [60, 0, 0])]] + [[PERSON]] * (frames - 1)

    keypoints = detect(footage([scenery(0)] * 3), Wise([PERSON]))
    assert keypoints.frame.tolist() == [0, 0, 1, 2]
    assert keypoints.keypoints[:, 0, 0].tolist() == [40, 100, 40, 40]
    assert (keypoints.appearance == keypoints.appearance[0]).all(1).tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("detector", "weights", "cause"),
    [
        ("openpose", None, "the detectors are blazepose"),
        ("blazepose", "nowhere", "nowhere: no such folder"),
        (Scripted([PERSON[:, :2]]), None, r"shape \(people, 6, 3\)"),
    ],
)
def test_a_wrong_detector_is_refused_with_the_cause(detector, weights, cause):
    with pytest.raises(InputError, match=cause):
        detect(footage([scenery(0)]), detector, weights=weights)


def dressed(shirt, trousers):
    image = np.zeros((120, 160, 3), np.uint8)
    image[:50], image[50:] = shirt, trousers
    return describe(Picture(image), PERSON[None], NAMES)[0].astype(float)


def test_looks_survive_shade_but_tell_clothes_apart():
    red, blue = np.array([200, 40, 40]), np.array([40, 60, 180])
    looks = dressed(red, blue)
    assert looks @ looks == pytest.approx(1, abs=0.01)
    assert looks @ dressed(red * 0.75, blue * 0.75) > 0.9
    assert looks @ dressed(blue, red) < 0.2


def test_someone_outside_the_image_has_no_looks():
    assert np.isnan(describe(Picture(scenery(0)), np.add(PERSON, [500, 0, 0])[None], NAMES)).all()
