"""What a results folder says about itself: whose it is, which files are ours, and what they were made with."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from monomocap.core import InputError
from monomocap.core.archives import read_record

CAPTURE, KEYPOINTS, RECORD = "capture.npz", "keypoints.npz", ".monomocap.json"
# Version 0.1 kept no record, so its files are known by their names.
USUAL_NAMES = re.compile(
    r"(capture|keypoints)\.npz|viewer\.html|(overlay|viewer-footage)\.mp4|scene\.glb|capture\.json|opensim_markers\.xml"
    r"|person_\d+(_take_\d+)?(_part_\d+)?\.(bvh|trc|c3d)|(joints|measurements|distances|people|bvh_timing)\.csv"
)


@dataclass(frozen=True)
class Record:
    """The content of `RECORD`."""

    input: dict[str, str] = field(default_factory=dict)
    """What `stamps.identify` said of the input that the folder belongs to."""
    files: dict[str, int] = field(default_factory=dict)
    """The size of each file that was written from the capture."""
    formats: list[str] = field(default_factory=list)
    """The exports that stand as `run` writes them."""
    stamp: str = ""
    """Stands for the input, the options and both npz files of the run that finished here."""
    people: int = 0
    frames: int = 0
    lens: str = ""
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        return json.dumps(vars(self), indent=1)

    @classmethod
    def of(cls, folder: Path) -> "Record":
        """Read a folder's record. Without one, say as much as its files do."""
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads((folder / RECORD).read_bytes()))
        for name in (KEYPOINTS, CAPTURE):
            with suppress(InputError, OSError):
                metadata = read_record(folder / name, (), ())["metadata"]
                owner = metadata.get("input") or (name == CAPTURE and {"path": metadata.get("source")})
                if owner and owner["path"]:
                    ours = (file for file in folder.iterdir() if USUAL_NAMES.fullmatch(file.name))
                    return cls(owner, {file.name: file.stat().st_size for file in ours})
        return cls()


def holds_results(folder: Path) -> bool:
    """Say whether a run has written to this folder, or is about to."""
    return (folder / RECORD).exists() or all((folder / name).exists() for name in (CAPTURE, KEYPOINTS, "viewer.html"))
