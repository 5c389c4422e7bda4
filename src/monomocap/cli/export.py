"""`monomocap export`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monomocap import export as exports
from monomocap.cli import parsing, terminal
from monomocap.core import InputError


def export(
    capture: Annotated[Path, Argument(help="A capture.npz, or the folder that holds it.")],
    to: Annotated[str, Option(metavar="FORMATS", help=f"Any of {', '.join(exports.FORMATS)}, with commas.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, beside the capture.")] = None,
    fps: Annotated[float | None, Option(metavar="N", help="Resample bvh, glb, trc and c3d to this rate.")] = None,
    units: Annotated[str | None, Option(metavar="m|cm|mm", help="In place of each format's usual unit.")] = None,
    in_place: Annotated[bool, Option("--in-place", help="Take out the travel over the floor.")] = False,
    people: Annotated[str | None, Option(metavar="1,3", help="Only these people.")] = None,
    video: Annotated[Path | None, Option(metavar="FILE", help="The source video, if it has moved.")] = None,
) -> None:
    """Write a saved capture in other formats, without running a model."""
    from monomocap.core import Capture
    from monomocap.results.record import CAPTURE, holds_results
    from monomocap.results.swap import add_exports, holding

    path, formats = capture / CAPTURE if capture.is_dir() else capture, exports.check_formats(parsing.listed(to))
    if not formats:
        raise InputError(f"--to needs a format: any of {', '.join(exports.FORMATS)}")
    folder = out or path.parent
    beside_results = path.resolve() == folder.resolve() / CAPTURE and holds_results(folder)
    with holding(folder) if beside_results else nullcontext(), terminal.progress_bars() as progress:
        loaded = Capture.load(path)
        if people is not None:
            loaded = loaded.select(parsing.people("--people", people))
        chosen = partial(exports.export, fps=fps, units=units, in_place=in_place, video=video)
        write = partial(chosen, loaded, formats, earlier=folder, progress=progress)
        files, notes = add_exports(folder, formats, write) if beside_results else (write(folder), [])
    terminal.list_files(files, notes)
    if not len(loaded):
        terminal.out.print("The capture holds nobody.")
