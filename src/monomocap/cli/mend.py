"""`monomocap mend`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from monomocap.cli import parsing, terminal
from monomocap.cli.run import Exports
from monomocap.core import InputError
from monomocap.export import check_formats

if TYPE_CHECKING:
    from monomocap.core import Keypoints


def mend(
    folder: Annotated[Path, Argument(help="A folder that `monomocap run` wrote.")],
    split: Annotated[list[str] | None, Option(metavar="A@SECONDS", help="From then on, A is someone new.")] = None,
    swap: Annotated[list[str] | None, Option(metavar="A,B[@START[-END]]", help="Exchange A and B.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="A,B", help="B is really A.")] = None,
    export: Exports = "",
) -> None:
    """Correct identities and solve again, without detecting again. Splits come first, then swaps, then merges."""
    from monomocap.cli.summary import summarise
    from monomocap.core import Capture, Keypoints
    from monomocap.pipeline import reconstruct
    from monomocap.results.job import solving_of, write_results
    from monomocap.results.record import CAPTURE, KEYPOINTS, Record, holds_results
    from monomocap.results.swap import holding
    from monomocap.track import track

    formats = check_formats(parsing.listed(export))
    if not (split or swap or merge):
        raise InputError("say what to mend, with --merge, --split or --swap")
    if not holds_results(folder) and not (folder / KEYPOINTS).exists():
        raise InputError(f"{folder}: not a folder of results")
    with holding(folder), terminal.progress_bars() as progress:
        tracked, became = _edited(Keypoints.load(folder / KEYPOINTS), split or [], swap or [], merge or [])
        solving = solving_of(Capture.load(folder / CAPTURE))
        heights = {became.get(person, person): metres for person, metres in solving.heights.items()}
        people = solving.people and tuple(became.get(person, person) for person in solving.people)
        tracked = track(tracked, progress)
        capture = reconstruct(tracked, replace(solving, heights=heights, people=people), progress)
        outcome = write_results(folder, tracked, capture, formats, progress, Record.of(folder).input)
    summarise(outcome)


def _edited(
    tracked: "Keypoints", split: list[str], swap: list[str], merge: list[str]
) -> tuple["Keypoints", dict[int, int]]:
    """Return the corrected keypoints, and the new number of each person who was merged into another."""
    from monomocap.track import edit

    became: dict[int, int] = {}
    for text in split:
        tracked = edit.split(tracked, *parsing.split(text))
    for text in swap:
        tracked = edit.swap(tracked, *parsing.swap(text))
    for text in merge:
        keep, *others = parsing.people("--merge", text)
        if not others:
            raise InputError(f"--merge takes two or more people, such as 1,4, not {text!r}")
        for other in others:
            tracked = edit.merge(tracked, keep, other)
            became = {old: keep if new == other else new for old, new in became.items()} | {other: keep}
    return tracked, became
