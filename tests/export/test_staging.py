from dataclasses import replace

import numpy as np
from figures import make_capture, walker

from monomocap.export.staging import stage, view_axes


def share_of_view(capture):
    """How far each joint is from the view's centre, as a share of the way to its edge."""
    targets, (framing,) = stage(capture)
    local = (capture.positions - targets[capture.frame, None] - framing.eye) @ view_axes(framing.eye).T
    return np.abs(local[..., :2] / local[..., 2:] * np.linalg.norm(framing.eye) / framing.half_size).max(-1)


def test_nearby_action_fills_a_view_that_stands_still():
    capture = make_capture()
    assert 0.6 < share_of_view(capture).max() < 1
    assert np.ptp(stage(capture)[0], axis=0).max() == 0


def test_the_view_follows_a_long_walk_instead_of_shrinking_the_walker():
    times = np.arange(1200) / 20
    capture = make_capture([walker(times, (35, 40))], times)
    assert np.ptp(capture.joint("pelvis")[:, 0]) > 60
    assert share_of_view(capture).max() < 1
    assert stage(capture)[1][0].half_size.max() < 4


def test_someone_far_behind_does_not_widen_the_view():
    times = np.arange(30) / 30
    near = [walker(times, (1, 5)), walker(times, (-1, 6))]
    alone, crowded = (stage(make_capture(people, times))[1][0] for people in (near, [*near, walker(times, (0, 80))]))
    assert np.allclose(alone.half_size, crowded.half_size)


def test_each_shot_is_framed_on_its_own_people_even_if_one_is_empty():
    times = np.arange(3.0)
    person = np.concatenate([walker([0], (0, 10)), walker([0], (0, 30)), walker([0]) * np.nan])
    targets, framings = stage(replace(make_capture([person], times), shot=[4, 5, 6]))
    assert len(framings) == 3
    assert np.allclose(targets[:2, 1], [10, 30], atol=0.5)
    assert np.isfinite(targets).all()
