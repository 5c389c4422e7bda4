"""What changes slowly: the floor, and everyone's stature and bones, fitted to the last half minute."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from monomocap.core import BODY
from monomocap.core.body import length, unit
from monomocap.lift import Lifted
from monomocap.solve.floor import Floor, fit_floor, fit_statures
from monomocap.solve.subject import Subject, guess_up
from monomocap.solve.world import UNSEEN_FLOOR

# Long enough for someone to cross the room, and short enough to get over a camera that was moved.
MEMORY_S = 30.0
# Poses closer together than this tell little more.
SAMPLE_S = 0.09
# Only this many of those who have left still vouch for the floor, which bounds the work in a street.
MOST_DEPARTED = 6
# A fit is renewed once what it rests on has doubled, and in any case after this long.
REFIT_S = 2.0
# A new fit takes over within about this long, so that nobody jumps or grows at a stroke.
SETTLE_S = 0.7
# For a body it takes this share of the person's stay longer, so that bones come to rest.
SETTLE_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Build:
    """One person's measures."""

    stature: float
    bones: np.ndarray
    """(B,) lengths in statures."""
    spread: float
    """Standard deviation of the logarithm of the stature."""


@dataclass(eq=False)
class _Memory:
    lifted: Lifted
    times: np.ndarray
    """(R,) of the samples in `lifted`."""
    stay_s: float = 0.0
    absence_s: float = 0.0


def between(old: Floor, new: Floor, share: float) -> Floor:
    """Return the floor that lies a share of the way from one to another."""
    height = old.camera_height + share * (new.camera_height - old.camera_height)
    return Floor(unit(old.up + share * (new.up - old.up)), height)


class Survey:
    """Remembers samples of everyone's lifted poses, and keeps `floor` and `builds` fitted to them."""

    def __init__(self, camera_height: float | None, heights: Mapping[int, float]) -> None:
        self._camera_height, self._heights = camera_height, heights
        self.floor = self._fitted_floor = Floor(UNSEEN_FLOOR.up, camera_height or UNSEEN_FLOOR.camera_height)
        self.builds: dict[int, Build] = {}
        self._fitted: dict[int, Build] = {}
        self._memories: dict[int, _Memory] = {}
        self._seconds = self._floor_due_s = self._due_s = -np.inf

    def update(self, present: Mapping[int, Subject], seconds: float) -> None:
        """Take the recent past of everyone who is there now, who must be at least one."""
        elapsed_s, self._seconds = seconds - self._seconds, seconds
        # An empty room ages nothing: whoever comes next finds the floor as it was.
        self._remember(present, min(elapsed_s, REFIT_S))
        if seconds >= self._due_s or not present.keys() <= self._fitted.keys():
            self._refit()
        self.floor = between(self.floor, self._fitted_floor, -np.expm1(-elapsed_s / SETTLE_S))
        self.builds = {person: self._settled(person, elapsed_s) for person in self._memories}

    def _remember(self, present: Mapping[int, Subject], elapsed_s: float) -> None:
        for memory in self._memories.values():
            memory.absence_s += elapsed_s
        for person, subject in present.items():
            memory = self._memories.pop(person, _Memory(subject.lifted[np.arange(1)], subject.times[:1]))
            slots, rows = np.unique((subject.times - memory.times[-1]) // SAMPLE_S, return_index=True)
            rows, kept = rows[slots > 0], memory.times > subject.times[-1] - MEMORY_S
            old, new = vars(memory.lifted[kept]), vars(subject.lifted[rows])
            lifted = Lifted(**{name: np.concatenate([old[name], new[name]]) for name in new if new[name] is not None})
            times = np.append(memory.times[kept], subject.times[rows])
            self._memories[person] = _Memory(lifted, times, memory.stay_s + elapsed_s * (person in self.builds))
        latest = list(self._memories.items())[-MOST_DEPARTED - len(present) :]
        self._memories = {person: memory for person, memory in latest if memory.absence_s < MEMORY_S}

    def _refit(self) -> None:
        subjects = [
            Subject(memory.lifted, np.arange(len(memory.times)), memory.times, self._heights.get(person))
            for person, memory in self._memories.items()
        ]
        up, up_error = guess_up(subjects)
        standing = [subject.standing(subject.contact(up)) for subject in subjects]
        ages_s = [self._seconds - subject.times[0] for subject in subjects]
        if self._seconds >= self._floor_due_s:
            self._fitted_floor = fit_floor(standing, up, up_error, self._camera_height)
            self._floor_due_s = self._seconds + min(max(ages_s), REFIT_S)
        self._due_s = min(self._floor_due_s, self._seconds + min(ages_s))
        fits = zip(self._memories, subjects, *fit_statures(standing, self._fitted_floor), strict=True)
        self._fitted = {
            person: Build(stature, length(BODY.bones(subject.shape[0])), spread)
            for person, subject, stature, spread in fits
        }

    def _settled(self, person: int, elapsed_s: float) -> Build:
        new = self._fitted[person]
        old = self.builds.get(person, new)
        share = -np.expm1(-elapsed_s / (SETTLE_S + SETTLE_SHARE * self._memories[person].stay_s))
        stature = old.stature + share * (new.stature - old.stature)
        # What has not been taken over yet counts as doubt.
        spread = np.hypot(new.spread, np.log(stature / new.stature))
        return Build(stature, old.bones + share * (new.bones - old.bones), spread)
