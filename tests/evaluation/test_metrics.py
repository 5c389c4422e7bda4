import numpy as np
import pytest
from pytest import approx
from scipy.spatial import procrustes
from scipy.spatial.transform import Rotation

from monomocap.evaluation import metrics

TRUTH = np.array([[[0, 0, 4], [1, 0, 4], [0, 1, 4], [0, 0, 5.0]]])
# The root is 0.1 m off. Beyond that, the other joints are 0.05, 0.2 and 0 m off.
GUESS = TRUTH + np.array([0, 0, 0.1]) + np.array([[0, 0, 0], [0.03, 0.04, 0], [0, 0, 0.2], [0, 0, 0]])


def test_position_errors_match_the_sums_done_by_hand():
    assert metrics.mpjpe(GUESS, TRUTH, 0) == approx(0.25 / 4)
    assert metrics.abs_mpjpe(GUESS, TRUTH) == approx((0.1 + 0.0125**0.5 + 0.3 + 0.1) / 4)
    assert metrics.mrpe(GUESS, TRUTH, 0) == approx(0.1)
    assert metrics.mrpe(GUESS, TRUTH, 2) == approx(0.3)


def test_pck_counts_joints_below_the_threshold():
    assert metrics.pck(GUESS, TRUTH, 0) == 3 / 4
    assert metrics.pck(GUESS, TRUTH, 0, 0.04) == 2 / 4
    assert metrics.abs_pck(GUESS, TRUTH, 0.105) == 2 / 4


def test_auc_averages_thirty_one_thresholds():
    guess = TRUTH + np.array([[0, 0, 0], [0.052, 0, 0], [0.148, 0, 0], [0.2, 0, 0]])
    assert metrics.auc(guess + 1, TRUTH, 0) == approx((30 + 20 + 1 + 0) / 31 / 4)
    assert metrics.abs_auc(guess + 1, TRUTH) == 0


def test_velocity_error_ignores_a_steady_offset_and_separates_the_root():
    truth = np.zeros((3, 2, 3))
    guess = truth + 7
    guess[1, :, 0] += 0.02
    guess[2, 1, 1] += 0.015
    assert metrics.abs_mpjve(guess, truth) == approx((0.02 + 0.02 + 0.02 + 0.025) / 4)
    assert metrics.mpjve(guess, truth, 0) == approx(0.015 / 4)


def test_alignment_undoes_a_turn_shift_and_scale_but_not_a_mirror():
    moved = 1.3 * TRUTH @ Rotation.from_euler("xyz", (1, 2, 3)).as_matrix() + (5, 6, 7)
    assert metrics.p_mpjpe(moved, TRUTH) == approx(0, abs=1e-9)
    assert metrics.p_mpjpe(TRUTH * (-1, 1, 1), TRUTH) > 0.1


def test_a_diamond_aligned_to_a_square_keeps_the_error_worked_out_by_hand():
    square = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0.0]])
    # The best scale is 6/10, which leaves errors of 0.2, 0.2, 0.4 and 0.4.
    assert metrics.p_mpjpe(square * (2, 1, 1), square) == approx(0.3)


def test_alignment_agrees_with_scipy():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(17, 3))
    guess = truth + rng.normal(0, 0.2, truth.shape)
    squares = ((metrics.aligned(guess, truth) - truth) ** 2).sum() / ((truth - truth.mean(0)) ** 2).sum()
    assert squares == approx(procrustes(truth, guess)[2])


@pytest.mark.filterwarnings("error")
def test_a_missed_person_fails_shares_and_is_left_out_of_means():
    guess, truth = np.concatenate([GUESS, GUESS * np.nan]), np.concatenate([TRUTH, TRUTH])
    assert metrics.pck(guess, truth, 0) == 3 / 8
    assert metrics.mpjpe(guess, truth, 0) == approx(0.25 / 4)
    assert metrics.p_mpjpe(guess, truth) == approx(metrics.p_mpjpe(GUESS, TRUTH))
    assert np.isnan(metrics.mpjpe(guess[1:], truth[1:], 0))


def test_unknown_truth_never_counts():
    truth = TRUTH.copy()
    truth[0, 2] = np.nan
    assert metrics.pck(GUESS, truth, 0) == 1
    assert metrics.mpjpe(GUESS, truth, 0) == approx(0.05 / 3)


def test_alp_looks_at_the_distance_alone():
    truth = np.array([[0, 0, 5.0]] * 4)
    guess = np.array([[3, 0, 4], [0, 0, 5.7], [0, 0, 3.5], [np.nan] * 3])
    assert [metrics.alp(guess, truth, limit) for limit in (0.5, 1, 2)] == [1 / 4, 2 / 4, 3 / 4]


def test_average_precision_fails_duplicates_and_far_predictions():
    # By score: right, duplicate, too far, right, right. Precision is 1, 2/4 and 3/5, and 2/4 is raised to 3/5.
    errors, person = np.array([0.1, 0.1, 0.2, 0.01, 0.1]), np.array([2, 1, 1, 0, 0])
    assert metrics.average_precision(errors, np.arange(5.0), person, 4) == approx((1 + 0.6 + 0.6) / 4)
    assert metrics.average_precision(errors[:0], np.zeros(0), person[:0], 4) == 0
