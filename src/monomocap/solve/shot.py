"""One shot's people, put on one floor in metres."""

from dataclasses import dataclass

import numpy as np

from monomocap.solve.floor import Floor, fit_floor, fit_statures
from monomocap.solve.footwork import plant
from monomocap.solve.subject import Subject, guess_up
from monomocap.solve.travel import camera_travel


@dataclass(frozen=True, eq=False)
class Placed:
    """A subject in the world."""

    positions: np.ndarray
    """(R, J, 3)"""
    contact: np.ndarray
    """(R, 4) the chance that each of `FOOT_POINTS` bears weight."""
    stature: float
    scale_spread: float
    """Standard deviation of the logarithm of the stature, and so of every distance."""


def solve_shot(
    subjects: list[Subject], times: np.ndarray, may_travel: np.ndarray, camera_height: float | None
) -> tuple[Floor, np.ndarray, list[Placed]]:
    """Return the floor, the camera's (T, 3) centres, and the subjects, whose frames index the shot's (T,) times.

    Each subject's shape is overwritten by their positions.
    """
    up, up_error = guess_up(subjects)
    contacts = [subject.contact(up) for subject in subjects]
    standing = [subject.standing(contact) for subject, contact in zip(subjects, contacts, strict=True)]
    floor = fit_floor(standing, up, up_error, camera_height)
    statures, spreads = fit_statures(standing, floor)
    to_world = floor.steady_to_world.T
    placed = [
        Placed(np.matmul(subject.shape, stature * to_world, out=subject.shape), contact, stature, spread)
        for subject, contact, stature, spread in zip(subjects, contacts, statures, spreads, strict=True)
    ]
    pieces = [(subject, one, rows) for subject, one in zip(subjects, placed, strict=True) for rows in subject.pieces]
    views = [(subject.frame[rows], one.positions[rows], one.contact[rows]) for subject, one, rows in pieces]
    eye = camera_travel(views, times, may_travel) + np.array([0, 0, floor.camera_height])
    for (subject, one, rows), (frames, view, contact) in zip(pieces, views, strict=True):
        points, bound = view + eye[frames, None], subject.lifted.distance_bound[rows]
        one.positions[rows] = plant(points, contact, times[frames], eye[frames], one.stature, bound)
    return floor, eye, placed
