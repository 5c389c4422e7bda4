"""Mending identities by hand. Each function returns new keypoints, in which everyone else keeps their number."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from monomocap.core import InputError, Keypoints
from monomocap.track.sightings import Sightings

# An error message lists no more people than this.
LISTED_PEOPLE = 12
# A time typed from a display that rounds to milliseconds still names its frame.
ROUNDING_S = 0.0005


def merge(keypoints: Keypoints, keep: int, other: int) -> Keypoints:
    """Make `other` part of `keep`. In a frame that holds both, `keep`'s row stays, unless it shows no joint."""
    person = _identities(keypoints, keep, other)
    if keep == other:
        raise InputError(f"cannot merge person {keep} with themselves")
    both = np.flatnonzero(np.isin(person, (keep, other)))
    best_first = both[np.lexsort((person[both] != keep, np.isnan(keypoints.keypoints[both]).all((1, 2))))]
    stays = ~np.isin(person, (keep, other))
    stays[best_first[np.unique(keypoints.frame[best_first], return_index=True)[1]]] = True
    return _renumbered(keypoints[stays], np.where(person == other, keep, person)[stays])


def split(keypoints: Keypoints, person: int, at_s: float) -> Keypoints:
    """From `at_s` on, give `person` a new number: one above the highest in use."""
    people = _identities(keypoints, person)
    own = people == person
    later = own & _during(keypoints, at_s, None)
    if not 0 < later.sum() < own.sum():
        raise InputError(f"cannot split person {person} at {at_s:g} s: they are {_presence(keypoints, own)}")
    return _renumbered(keypoints, np.where(later, people.max() + 1, people))


def swap(keypoints: Keypoints, a: int, b: int, start_s: float | None = None, end_s: float | None = None) -> Keypoints:
    """Exchange two people's numbers from `start_s` up to and including `end_s`; by default, throughout."""
    person = _identities(keypoints, a, b)
    if a == b:
        raise InputError(f"cannot swap person {a} with themselves")
    if start_s is not None and end_s is not None and end_s < start_s:
        raise InputError(f"cannot swap from {start_s:g} s to {end_s:g} s: the end comes before the start")
    both = np.isin(person, (a, b))
    swapped = both & _during(keypoints, start_s, end_s)
    if not swapped.any():
        raise InputError(f"nothing to swap in that time: people {a} and {b} are {_presence(keypoints, both)}")
    return _renumbered(keypoints, np.where(swapped, a + b - person, person))


def keep_people(keypoints: Keypoints, people: Iterable[int]) -> Keypoints:
    """Leave out everyone but `people`."""
    wanted = list(people)
    if not wanted:
        raise InputError("name at least one person to keep")
    return keypoints[np.isin(_identities(keypoints, *wanted), wanted)]


def most_prominent(keypoints: Keypoints, n: int) -> Keypoints:
    """Keep the `n` people whose apparent size times score, summed over their frames, is largest."""
    if n < 1:
        raise InputError(f"the number of people to keep must be 1 or more, not {n}")
    people, index = np.unique(_identities(keypoints), return_inverse=True)
    seen = Sightings.of(keypoints)
    prominence = np.bincount(index, seen.size_px * seen.strength, len(people))
    return keypoints[np.isin(index, np.argsort(-prominence, kind="stable")[:n])]


def _identities(keypoints: Keypoints, *named: int) -> np.ndarray:
    """Return (R,) identities, refusing keypoints that have none and any named person who is not among them."""
    if keypoints.person is None:
        raise InputError("these keypoints have no identities yet: track them first")
    people = np.unique(keypoints.person).tolist()
    for person in named:
        if person not in people:
            listed = ", ".join(map(str, people[:LISTED_PEOPLE]))
            more = f" and {len(people) - LISTED_PEOPLE} more" if len(people) > LISTED_PEOPLE else ""
            known = f"the people are {listed}{more}" if people else "nobody was found"
            raise InputError(f"there is no person {person}; {known}")
    return keypoints.person


def _during(keypoints: Keypoints, start_s: float | None, end_s: float | None) -> np.ndarray:
    time_s = keypoints.timestamps[keypoints.frame]
    start_s, end_s = -np.inf if start_s is None else start_s, np.inf if end_s is None else end_s
    return (time_s >= start_s - ROUNDING_S) & (time_s <= end_s + ROUNDING_S)


def _presence(keypoints: Keypoints, rows: np.ndarray) -> str:
    time_s = keypoints.timestamps[keypoints.frame[rows]]
    return f"there from {time_s.min():g} s to {time_s.max():g} s"


def _renumbered(keypoints: Keypoints, person: np.ndarray) -> Keypoints:
    return replace(keypoints, person=person)[np.lexsort((person, keypoints.frame))]
