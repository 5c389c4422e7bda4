from dataclasses import replace

import numpy as np
import pytest
from figures import film, make_capture, walker

from monomocap.core import InputError
from monomocap.track import track
from monomocap.track.edit import keep_people, merge, most_prominent, split, swap

TIMES = np.arange(30) / 10
THREE = film(make_capture([walker(TIMES, (x, y), stride=0) for x, y in ((-2, 9), (0, 5), (2, 7))], TIMES), True)


def of(keypoints, person):
    return keypoints[keypoints.person == person]


def test_a_split_gives_the_later_rows_a_new_number():
    result = split(THREE, 2, 1.5)
    assert of(result, 2).frame.tolist() == list(range(15))
    np.testing.assert_array_equal(of(result, 4).keypoints, of(THREE, 2).keypoints[15:])
    np.testing.assert_array_equal(of(result, 3).keypoints, of(THREE, 3).keypoints)
    assert result.person[-3:].tolist() == [1, 3, 4]


def test_a_merge_undoes_a_split():
    result = merge(split(THREE, 2, 1.5), 2, 4)
    np.testing.assert_array_equal(result.person, THREE.person)
    np.testing.assert_array_equal(result.keypoints, THREE.keypoints)


def test_where_merged_people_overlap_the_kept_one_stays_unless_unseen():
    gappy = track(THREE[(THREE.person != 1) | (THREE.frame != 5)])
    expected = of(THREE, 1).keypoints
    expected[5] = of(THREE, 3).keypoints[5]
    result = merge(gappy, 1, 3)
    np.testing.assert_array_equal(of(result, 1).keypoints, expected)
    assert set(result.person) == {1, 2}


@pytest.mark.parametrize(("span", "frames"), [((), slice(30)), ((1.0,), slice(10, 30)), ((0.3, 2), slice(3, 21))])
def test_a_swap_exchanges_two_people_for_a_time(span, frames):
    expected = of(THREE, 1).keypoints
    expected[frames] = of(THREE, 3).keypoints[frames]
    result = swap(THREE, 1, 3, *span)
    np.testing.assert_array_equal(of(result, 1).keypoints, expected)
    np.testing.assert_array_equal(swap(result, 1, 3, *span).keypoints, THREE.keypoints)


def test_chosen_people_keep_their_numbers_through_tracking():
    assert set(track(keep_people(THREE, [3, 1])).person) == {1, 3}


@pytest.mark.parametrize(("n", "people"), [(1, {2}), (2, {2, 3}), (9, {1, 2, 3})])
def test_the_nearest_people_are_the_most_prominent(n, people):
    assert set(most_prominent(THREE, n).person) == people


def test_a_glimpse_is_not_prominent_however_near():
    assert set(most_prominent(THREE[(THREE.person != 2) | (THREE.frame < 5)], 1).person) == {3}
    assert len(most_prominent(THREE[:0], 1)) == 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: merge(THREE, 1, 7), "no person 7; the people are 1, 2, 3"),
        (lambda: merge(THREE, 1, 1), "with themselves"),
        (lambda: split(THREE, 1, 9), "there from 0 s to 2.9 s"),
        (lambda: split(THREE, 1, 0), "cannot split person 1 at 0 s"),
        (lambda: split(THREE, 1, float("nan")), "cannot split"),
        (lambda: swap(THREE, 2, 2), "with themselves"),
        (lambda: swap(THREE, 1, 2, 2, 1), "the end comes before the start"),
        (lambda: swap(THREE, 1, 2, 50), "nothing to swap"),
        (lambda: keep_people(THREE, []), "at least one"),
        (lambda: keep_people(THREE[:0], [1]), "nobody was found"),
        (lambda: most_prominent(THREE, 0), "1 or more"),
        (lambda: most_prominent(replace(THREE, person=None), 1), "track them first"),
    ],
)
def test_an_impossible_edit_is_refused_with_its_reason(edit, message):
    with pytest.raises(InputError, match=message):
        edit()
