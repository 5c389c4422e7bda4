import numpy as np
import pytest

from monomocap.synthesis.motion.clips import Clip
from monomocap.synthesis.motion.held_out import CMU_SUBJECTS, split_motion


def clips(names):
    """Ten frames each, and no two frames alike."""
    return [
        Clip(name, name.rpartition("/")[2].split("_")[0], np.arange(10) + 10 * number)
        for number, name in enumerate(names.split())
    ]


@pytest.mark.parametrize(
    ("names", "described"),
    [
        ("ann_1 ann_2 bob_1 bob_2 eve_1", "the subject eve"),
        ("take_1 take_2 take_3", "the file take_3"),
        ("dance walk_1 walk_2 walk_3 walk_4 walk_5", "the files dance, walk_5"),
        ("train/a train/b Test/c val/deep/d", "the files Test/c, val/deep/d"),
        ("one two", "the last 20% of each file"),
        ("only", "the last 20% of each file"),
        (" ".join([*CMU_SUBJECTS, "99"]), f"the subjects {', '.join(sorted(CMU_SUBJECTS))}"),
    ],
)
def test_every_frame_is_either_trained_on_or_held_out(names, described):
    split = split_motion(clips(names))
    assert split.described == described and split.training
    frames = np.concatenate([clip.points for clip in split.training + split.held_out])
    assert sorted(frames) == list(range(10 * len(names.split())))


def test_named_subjects_come_first():
    assert [clip.name for clip in split_motion(clips("ann bob test/eve"), ["ann"]).held_out] == ["ann"]
