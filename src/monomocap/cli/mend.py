"""`monomocap mend`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monomocap.cli import parsing, terminal
from monomocap.cli.run import Exports
from monomocap.cli.summary import summarise
from monomocap.core import Capture, InputError, Keypoints
from monomocap.export import check_formats


def mend(
    folder: Annotated[Path, Argument(help="A folder that `monomocap run` wrote.")],
    split: Annotated[list[str] | None, Option(metavar="A@SECONDS", help="From then on, A is someone new.")] = None,
    swap: Annotated[list[str] | None, Option(metavar="A,B[@START[-END]]", help="Exchange A and B.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="A,B", help="B is really A.")] = None,
    export: Exports = "",
) -> None:
    """Correct identities and solve again, without detecting again. Splits come first, then swaps, then merges."""
    from monomocap import results
    from monomocap.pipeline import reconstruct
    from monomocap.track import edit, track

    formats = check_formats(parsing.listed(export))
    if not (split or swap or merge):
        raise InputError("say what to mend, with --merge, --split or --swap")
    tracked = Keypoints.load(folder / results.KEYPOINTS)
    solving = results.solving_of(Capture.load(folder / results.CAPTURE))
    became: dict[int, int] = {}
    for text in split or []:
        tracked = edit.split(tracked, *parsing.split(text))
    for text in swap or []:
        tracked = edit.swap(tracked, *parsing.swap(text))
    for text in merge or []:
        keep, *others = parsing.people("--merge", text)
        if not others:
            raise InputError(f"--merge takes two or more people, such as 1,4, not {text!r}")
        for other in others:
            tracked = edit.merge(tracked, keep, other)
            became = {old: keep if new == other else new for old, new in became.items()} | {other: keep}
    heights = {became.get(person, person): metres for person, metres in solving.heights.items()}
    people = solving.people and tuple(became.get(person, person) for person in solving.people)
    with terminal.progress_bars() as progress:
        tracked = track(tracked, progress)
        capture = reconstruct(tracked, replace(solving, heights=heights, people=people), progress)
        files = results.write_results(folder, tracked, capture, formats, progress)
    summarise(folder.name, capture, files)
