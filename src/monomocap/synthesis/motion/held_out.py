"""Which motion is kept out of training. Training and evaluation both ask here, so they agree."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, Protocol, TypeVar

from monomocap.core.errors import InputError
from monomocap.synthesis.motion.clips import Clip

TEST_FOLDERS = ("test", "val", "validation")
CMU_SUBJECTS = ("2", "9", "14", "22", "23", "49", "75", "111", "128", "143")
"""Those that the shipped lifters have never seen."""
# File names may tell activities apart, not people, so a tenth of the "subjects" can be most of the motion.
LARGEST_SHARE = 1 / 3
# Where subjects will not do, one part in so many of the files, or else of each file, is held out.
PARTS = 5


class _OfSubject(Protocol):
    @property
    def subject(self) -> str: ...


Part = TypeVar("Part", bound=_OfSubject)


class Split(NamedTuple, Generic[Part]):
    """What is trained on, what is held out, and the latter in words."""

    training: list[Part]
    held_out: list[Part]
    described: str


def split_subjects(parts: Sequence[Part], named: Collection[str] = ()) -> Split[Part]:
    """Hold out the named subjects, or else every tenth. A single subject has to serve for both."""
    subjects = sorted({part.subject for part in parts})
    if unknown := set(named) - set(subjects):
        raise InputError(f"the validation subject {unknown.pop()!r} is not in the data")
    held = set(named or subjects[::-10])
    training, held_out = ([part for part in parts if (part.subject in held) == side] for side in (False, True))
    if not training:
        return Split(held_out, held_out, "nothing, as no other subject is left to train on")
    return Split(training, held_out, _listed("subject", sorted(held)))


def split_motion(clips: list[Clip], named: Collection[str] = ()) -> Split[Clip]:
    """Split the clips of a folder by the first rule that fits: names, test folders, subjects, files, or time."""
    if named:
        return split_subjects(clips, named)
    if tests := [clip for clip in clips if set(PurePosixPath(clip.name.lower()).parent.parts) & set(TEST_FOLDERS)]:
        return _by_file(clips, tests)
    if {clip.subject for clip in clips} >= set(CMU_SUBJECTS):
        return split_subjects(clips, CMU_SUBJECTS)
    for split in (split_subjects(clips), _by_file(clips, clips[::-PARTS][::-1])):
        if _frames(split.held_out) <= LARGEST_SHARE * _frames(clips):
            return split
    cuts = {clip: len(clip.points) * (PARTS - 1) // PARTS for clip in clips}
    return Split(
        [replace(clip, points=clip.points[:cut]) for clip, cut in cuts.items() if cut],
        [replace(clip, points=clip.points[cut:]) for clip, cut in cuts.items()],
        f"the last {100 // PARTS}% of each file",
    )


def _by_file(clips: list[Clip], held_out: list[Clip]) -> Split[Clip]:
    held = set(held_out)
    return Split([clip for clip in clips if clip not in held], held_out, _listed("file", [c.name for c in held_out]))


def _frames(clips: list[Clip]) -> int:
    return sum(len(clip.points) for clip in clips)


def _listed(noun: str, names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"the {noun}{'s' * (len(names) > 1)} {', '.join(names[:most])}{more}"
