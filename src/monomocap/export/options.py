"""What a caller may choose about an export."""

from dataclasses import dataclass
from pathlib import Path

from monomocap.core import Progress, silent

UNITS = {"m": 1.0, "cm": 100.0, "mm": 1000.0}
"""How many of each make a metre."""


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the format."""

    fps: float | None = None
    units: str | None = None
    in_place: bool = False
    video: Path | None = None
    earlier: Path | None = None
    progress: Progress = silent
