"""The viewer: one web page that shows a capture, offline and from disk. docs/viewer.md describes it."""

import html
from pathlib import Path

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.options import Options
from monomocap.export.source import source_path
from monomocap.export.viewer.media import attached_footage
from monomocap.export.viewer.page import page
from monomocap.export.viewer.payload import payload

NOTEBOOK_STYLE = "width: 100%; height: 600px; border: 0; border-radius: 12px"


def export_viewer(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `viewer.html`."""
    path = folder / "viewer.html"
    write_viewer(capture, path, options.video, options.earlier)
    return [path]


def write_viewer(capture: Capture, path: str | Path, video: Path | None = None, earlier: Path | None = None) -> None:
    """Write the page, with the footage of `video` or else of the capture's source.

    Short footage goes inside the page. Longer footage is written beside it, as `<name>-footage.mp4`. It is taken
    from the page of the same name, here or in the folder `earlier`, if that shows the same.
    """
    path = Path(path)
    data = payload(capture)
    with replacing(path) as scratch, attached_footage(capture, video, path, earlier or path.parent) as footage:
        scratch.write_text(page(_title(capture, video), data | footage), encoding="utf-8", errors="replace")


def notebook_html(capture: Capture) -> str:
    """Return the page, without footage, in a frame that keeps it apart from the notebook."""
    document = html.escape(page(_title(capture, None), payload(capture)))
    return f'<iframe title="Capture" sandbox="allow-scripts" style="{NOTEBOOK_STYLE}" srcdoc="{document}"></iframe>'


def _title(capture: Capture, video: Path | None) -> str:
    """The source's name without its folders, also if the capture was made on Windows."""
    path = source_path(capture, video)
    return "Capture" if path is None else path.name.rpartition("\\")[2]
