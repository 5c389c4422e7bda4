from dataclasses import replace

import numpy as np
import pytest
from figures import CAMERA, film, make_capture, walker
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from monomocap.core import BODY, Keypoints
from monomocap.core.skeleton import LIMB_JOINTS, both
from monomocap.track import track

TIMES = np.arange(120) / 30
LEGS = BODY.indices(both("hip", "knee", "ankle", "heel", "big_toe"))
RED, BLUE, GREEN = np.eye(3) * 0.9 + 0.2


def filmed(*people, times=TIMES):
    """Noisy keypoints that still hold the true identities."""
    truth = film(make_capture(list(people), times), identities=True)
    noise = np.random.default_rng(0).normal(0, 2, truth.keypoints.shape) * (1, 1, 0)
    return replace(truth, keypoints=truth.keypoints + noise)


def crossing(times=TIMES):
    return filmed(walker(times, (-2, 6), -90), walker(times, (2, 6.6), 90, phase=0.3), times=times)


def tracked(truth):
    return track(replace(truth, person=None))


def hidden(truth, person, start, stop):
    return truth[~((truth.person == person) & (truth.frame >= start) & (truth.frame < stop))]


def added(truth, points, frame):
    frames = np.append(truth.frame, frame)
    return replace(truth, keypoints=np.concatenate([truth.keypoints, points]), frame=frames, person=None)


def dressed(truth, *colours):
    looks = np.array(colours)[truth.person - 1]
    return replace(truth, appearance=looks / np.linalg.norm(looks, axis=1, keepdims=True))


def assert_same(result, truth):
    result = result[np.isfinite(result.keypoints).any((1, 2))]
    np.testing.assert_array_equal(result.person, truth.person)
    np.testing.assert_array_equal(result.keypoints, truth.keypoints)


@pytest.mark.parametrize("fps", [5, 30, 120])
def test_people_who_cross_keep_their_numbers(fps):
    truth = crossing(np.arange(4 * fps) / fps)
    assert_same(tracked(truth), truth)


@pytest.mark.parametrize("fps", [5, 10, 60])
def test_a_sprinter_is_one_person(fps):
    times = np.arange(2 * fps) / fps
    truth = filmed(walker(2 * times, (-7, 14), -90) + times[:, None, None] * (5, 0, 0), times=times)
    assert_same(tracked(truth), truth)


def test_timestamps_may_be_uneven():
    truth = crossing(np.cumsum(np.random.default_rng(1).uniform(0.005, 0.12, 60)))
    assert_same(tracked(truth), truth)


def test_the_order_of_rows_does_not_matter():
    truth = crossing()
    assert_same(tracked(truth[np.random.default_rng(0).permutation(len(truth))]), truth)


@pytest.mark.parametrize("scale", [1 / 16, 8])
def test_the_resolution_does_not_matter(scale):
    truth = hidden(crossing(), 2, 40, 70)
    truth = replace(truth, keypoints=truth.keypoints * (scale, scale, 1), image_size=(1280 * scale, 720 * scale))
    assert_same(tracked(truth), truth)


@pytest.mark.parametrize("names", [LIMB_JOINTS, ("nose", *both("ear", "shoulder")), both("hip", "knee", "ankle")])
def test_any_subset_of_joints_will_do(names):
    truth = crossing()
    truth = replace(truth, keypoints=truth.keypoints[:, BODY.indices(names)], joint_names=names)
    assert_same(tracked(truth), truth)


def test_a_short_gap_is_filled_with_absent_joints():
    truth = hidden(dressed(crossing(), RED, BLUE), 2, 45, 70)
    result = tracked(truth)
    assert_same(result, truth)
    empty = result[np.isnan(result.keypoints).all((1, 2))]
    assert empty.frame.tolist() == list(range(45, 70))
    assert set(empty.person) == {2}
    assert np.isnan(empty.appearance).all()


def test_a_long_gap_is_joined_but_not_filled():
    truth = hidden(crossing(), 2, 35, 85)
    result = tracked(truth)
    assert_same(result, truth)
    assert len(result) == len(truth)


def test_nobody_is_followed_across_a_cut():
    result = tracked(replace(dressed(crossing(), RED, BLUE), shot=TIMES >= 1))
    assert set(result.person[result.frame < 30]) == {1, 2}
    assert set(result.person[result.frame >= 30]) == {3, 4}


def test_the_background_cancels_a_whip_pan():
    row = filmed(*(walker(TIMES, (x, 7), 180, stride=0) for x in (-1, 0, 1)))
    truth = row[(row.frame < 60) | (row.frame > 75)]
    turn = CAMERA.intrinsics @ Rotation.from_euler("y", 8, degrees=True).as_matrix() @ np.linalg.inv(CAMERA.intrinsics)
    points, background = truth.keypoints.copy(), np.tile(np.eye(3), (len(TIMES), 1, 1))
    moved = np.insert(points[truth.frame > 75, :, :2], 2, 1, -1) @ turn.T
    points[truth.frame > 75, :, :2], background[67] = moved[..., :2] / moved[..., 2:], turn
    panned = replace(truth, keypoints=points)
    assert_same(tracked(replace(panned, background=background)), panned)
    assert tracked(panned).person.max() > 3


def test_a_broken_background_counts_as_still():
    truth = crossing()
    background = np.tile(np.eye(3), (len(TIMES), 1, 1))
    background[20], background[40] = np.nan, 0
    assert_same(tracked(replace(truth, background=background)), truth)


def test_looks_tell_that_two_people_changed_places_unseen():
    left, right = (walker(TIMES, (x, 7), 180, stride=0) for x in (-0.3, 0.3))
    late = (TIMES > 2)[:, None, None]
    truth = filmed(np.where(late, right, left), np.where(late, left, right))
    truth = dressed(truth[(truth.frame < 45) | (truth.frame > 80)], RED, BLUE)
    assert_same(tracked(truth), truth)


@pytest.mark.parametrize(
    ("colours", "numbers"),
    [((RED, BLUE, RED), [1, 2, 1]), ((RED, BLUE, GREEN), [1, 2, 3])],
)
def test_someone_who_comes_back_is_known_by_their_looks(colours, numbers):
    times = np.arange(300) / 10
    visits = [np.where((abs(times - at) < 2)[:, None, None], walker(times, stride=0), np.nan) for at in (3, 13, 23)]
    truth = dressed(filmed(*visits, times=times), *colours)
    assert_same(tracked(truth), replace(truth, person=np.array(numbers)[truth.person - 1]))


def test_a_lookalike_who_comes_much_later_is_someone_else():
    times = np.arange(200) / 5
    visits = [np.where((abs(times - at) < 2)[:, None, None], walker(times, stride=0), np.nan) for at in (3, 35)]
    truth = dressed(filmed(*visits, times=times), RED, RED)
    assert_same(tracked(truth), truth)


def test_looks_bring_nobody_back_where_people_dress_alike():
    times = np.arange(200) / 10
    spans = ((-1, 3), (1, 3), (0, 13))
    team = [np.where((abs(times - at) < 2)[:, None, None], walker(times, (x, 6), stride=0), np.nan) for x, at in spans]
    truth = dressed(filmed(*team, times=times), RED, RED, RED)
    assert_same(tracked(truth), truth)


def test_a_second_detection_of_one_person_is_dropped():
    truth = crossing()
    twin = truth[(truth.person == 1) & (truth.frame < 40)]
    assert_same(track(added(truth, twin.keypoints * (1, 1, 0.8) + (9, 5, 0), twin.frame)), truth)


def test_the_halves_of_a_body_are_put_together():
    truth = crossing()
    cut = np.flatnonzero((truth.person == 1) & (truth.frame >= 10) & (truth.frame < 30))
    upper, lower = truth.keypoints.copy(), np.full_like(truth.keypoints[cut], np.nan)
    lower[:, LEGS], upper[cut[:, None], LEGS] = upper[cut][:, LEGS], np.nan
    assert_same(track(added(replace(truth, keypoints=upper), lower, truth.frame[cut])), truth)


@pytest.mark.parametrize(("frames", "score"), [(3, 1), (60, 0.1)])
def test_brief_or_faint_ghosts_are_dropped(frames, score):
    truth = crossing()
    ghost = np.tile(truth.keypoints[0] * (1, 1, score) + (900, -150, 0), (frames, 1, 1))
    assert_same(track(added(truth, ghost, 20 + np.arange(frames))), truth)


def test_someone_who_starts_faint_is_there_from_the_first_frame():
    truth = crossing()
    truth.keypoints[(truth.person == 2) & (truth.frame < 60), :, 2] = 0.1
    assert_same(tracked(truth), truth)


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_clip_of_a_few_frames_keeps_its_people(frames):
    truth = crossing(TIMES[:frames])
    assert_same(tracked(truth), truth)


def test_photographs_keep_faint_people_but_not_duplicates():
    truth = replace(crossing(TIMES[:2]), shot=np.arange(2), person=np.arange(1, 5))
    truth.keypoints[1, 3:], truth.keypoints[1, :3, 2] = np.nan, 0.05
    assert_same(track(added(truth, truth.keypoints[:1] * (1, 1, 0.7) + (8, 8, 0), [0])), truth)


def test_wild_joints_and_frames_are_blanked():
    truth = filmed(walker(TIMES, (-2, 6), -90))
    wild, expected, wrist = truth.keypoints.copy(), truth.keypoints.copy(), BODY.index("left_wrist")
    wild[30, wrist, 0] += 120
    wild[60, :, 1] -= 70
    expected[30, wrist] = expected[60] = np.nan
    np.testing.assert_array_equal(tracked(replace(truth, keypoints=wild)).keypoints, expected)


def test_given_identities_stay_even_if_they_are_odd():
    truth = hidden(crossing(), 1, 10, 15)
    truth = replace(truth, person=np.where(truth.frame == 50, truth.person + 70, truth.person - 1))
    result = track(truth)
    assert_same(result, truth)
    assert len(result) == len(truth) + 5 + 2


def test_tracking_twice_changes_nothing():
    once = tracked(hidden(crossing(), 2, 45, 70))
    twice = track(once)
    np.testing.assert_array_equal(twice.person, once.person)
    np.testing.assert_array_equal(twice.keypoints, once.keypoints)


@pytest.mark.parametrize("frames", [0, 1, 10])
@pytest.mark.parametrize("person", [None, np.zeros(0)])
def test_a_recording_of_nobody_stays_empty(frames, person):
    nobody = Keypoints(np.zeros((0, len(BODY), 3)), np.zeros(0), TIMES[:frames], BODY.names, (64, 48), person)
    assert track(nobody).person.shape == (0,)


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 1000), st.integers(1, 40), st.sampled_from([0, 1, 500]), st.sampled_from([0.01, 0.3, 5]))
def test_nonsense_gives_a_well_formed_result(seed, rows, spread, step_s):
    rng = np.random.default_rng(seed)
    points = rng.random((rows, len(BODY), 3)) * (spread, spread, 2)
    points[rng.random(points.shape[:2]) < rng.random()] = np.nan
    shot, looks = rng.random(12) < 0.1, np.where(rng.random((rows, 1)) < 0.3, np.nan, np.full((rows, 4), 0.5))
    frame, times = rng.integers(12, size=rows), np.arange(12) * step_s
    result = track(Keypoints(points, frame, times, BODY.names, (640, 480), shot=shot, appearance=looks))
    assert list(dict.fromkeys(result.person)) == list(range(1, len(set(result.person)) + 1))
    assert np.lexsort((result.person, result.frame)).tolist() == list(range(len(result)))


def test_progress_reaches_the_last_frame():
    reports = []
    track(replace(crossing(), person=None), lambda *report: reports.append(report))
    assert reports[-1][1:] == (120, 120)


@pytest.mark.parametrize("start_x, kept", [(-2.7, 30), (0, 34)])
@pytest.mark.parametrize("fault", ["weak", "shrunken"])
def test_the_poor_end_of_a_track_is_dropped_only_at_the_edge_of_the_image(fault, start_x, kept):
    truth = filmed(walker(TIMES[:34], (start_x, 6), 90), times=TIMES[:34])
    if fault == "weak":
        truth.keypoints[30:, :, 2] = 0.35
    else:
        pixels = truth.keypoints[30:, :, :2]
        pixels -= 0.4 * (pixels - pixels[:, [BODY.index("pelvis")]])
    assert len(tracked(truth)) == kept
