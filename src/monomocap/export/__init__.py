"""Writing a capture for other programs. A format's module is imported only when that format is asked for."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from monomocap.core import InputError, Progress, silent
from monomocap.core.files import blaming
from monomocap.export.options import UNITS, Options

if TYPE_CHECKING:
    from monomocap.core import Capture


class Format(NamedTuple):
    """Where a format's writer lives. It takes the capture, the folder and `Options`, and returns what it wrote."""

    module: str
    writer: str
    animated: bool = False
    """Whether the options for frame rate, units and motion in place apply."""


FORMATS = {
    "bvh": Format("bvh", "write_bvh", animated=True),
    "glb": Format("glb", "write_glb", animated=True),
    "trc": Format("trc", "write_trc", animated=True),
    "c3d": Format("c3d", "write_c3d", animated=True),
    "csv": Format("tables", "write_csv"),
    "json": Format("json", "write_json"),
    "measurements": Format("tables", "write_measurements"),
    "overlay": Format("overlay", "export_overlay"),
    "viewer": Format("viewer", "export_viewer"),
}
# No motion capture system samples faster, so a higher rate is a slip that would fill the disk.
MAX_FPS = 2000


def check_formats(formats: Iterable[str]) -> list[str]:
    """Return the formats' names in lower case, each once, or refuse an unknown one."""
    names = list(dict.fromkeys(name.strip().lower() for name in ([formats] if isinstance(formats, str) else formats)))
    if unknown := [name for name in names if name not in FORMATS]:
        raise InputError(f"there is no export format {unknown[0]!r}; the formats are {', '.join(FORMATS)}")
    return names


def export(
    capture: "Capture",
    formats: Iterable[str],
    folder: Path,
    *,
    fps: float | None = None,
    units: str | None = None,
    in_place: bool = False,
    video: Path | None = None,
    earlier: Path | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Write the capture into `folder` in each of `formats`, and return the files.

    `fps`, `units` (m, cm or mm) and `in_place` apply to bvh, glb, trc and c3d; `video` to the overlay and the viewer.
    If the files are to replace those of another folder, `earlier`, its viewer's footage need not be made again.
    """
    names, folder = check_formats(formats), Path(folder)
    if fps is not None and not 0 < fps <= MAX_FPS:
        raise InputError(f"the frame rate must be above 0 and at most {MAX_FPS}, not {fps}")
    if units is not None and units not in UNITS:
        raise InputError(f"there is no unit {units!r}; the units are {', '.join(UNITS)}")
    if (fps or units or in_place) and not any(FORMATS[name].animated for name in names):
        animated = ", ".join(name for name, entry in FORMATS.items() if entry.animated)
        raise InputError(f"frame rate, units and motion in place apply only to {animated}")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    options = Options(fps, units, in_place, video, earlier, progress)
    written: list[Path] = []
    for done, name in enumerate(names):
        progress("export", done, len(names))
        module, writer, _ = FORMATS[name]
        with blaming(name):
            written += getattr(import_module(f"{__name__}.{module}"), writer)(capture, folder, options)
    progress("export", len(names), len(names))
    return written
