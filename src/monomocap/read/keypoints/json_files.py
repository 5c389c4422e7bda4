"""Which tool wrote a JSON file, known by the keys in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from monomocap.core.errors import InputError
from monomocap.read.keypoints import alphapose, coco, mmpose, openpifpaf, openpose
from monomocap.read.keypoints.detections import Collector
from monomocap.read.keypoints.json_stream import members

Reader = Callable[[Collector, Any], None]

MEMBERS: dict[str, tuple[str, Reader]] = {
    "people": ("OpenPose", openpose.read_people),
    "bodies": ("AlphaPose", openpose.read_people),
    "meta_info": ("MMPose", mmpose.read_joint_names),
    "instance_info": ("MMPose", mmpose.read_entries),
    "images": ("COCO", coco.read_images),
    "categories": ("COCO", coco.read_joint_names),
    "annotations": ("COCO", coco.read_annotations),
}
"""For a file that is an object: the tool that writes each key, and the reader of its value."""

ENTRIES: dict[str, tuple[str, Reader]] = {
    "idx": ("AlphaPose", alphapose.read_person),
    "image_id": ("COCO", coco.read_person),
    "instances": ("MMPose", mmpose.read_entry),
    "keypoint_scores": ("MMPose", mmpose.read_entry),
    "keypoints": ("OpenPifPaf", openpifpaf.read_person),
}
"""For a file that is a list: the same for each entry, by the first of these keys that it has."""

_TOOLS = ", ".join(sorted({tool for tool, _ in (*MEMBERS.values(), *ENTRIES.values())}))
_UNKNOWN = f"not keypoints in a JSON format that is read ({_TOOLS})"


def read_json(found: Collector, path: Path) -> None:
    """Add the frames and people of one file."""
    known, number = set[str | None](), None
    for key, value in members(path):
        if key in known and (key is None or key in MEMBERS):
            raise InputError("holds several documents but no frame numbers; save a file for each frame")
        if key is None:
            for entry in value:
                mark = next((mark for mark in ENTRIES if isinstance(entry, dict) and mark in entry), None)
                if mark is None:
                    raise InputError(_UNKNOWN)
                _read(*ENTRIES[mark], found, entry)
        elif key in MEMBERS:
            _read(*MEMBERS[key], found, value)
        elif isinstance(value, dict) and ("people" in value or "bodies" in value):
            _read("AlphaPose", alphapose.read_frame, found, (key, value))
        elif key == "predictions" and number is not None:
            _read("OpenPifPaf", openpifpaf.read_frame, found, (number, value))
        else:
            number = value if key == "frame" else number
            continue
        known.add(key)
    if not known:
        raise InputError(_UNKNOWN)
    found.in_frame()


def _read(tool: str, reader: Reader, found: Collector, value: Any) -> None:
    try:
        reader(found, value)
    except InputError:
        raise
    except (TypeError, AttributeError, LookupError, ValueError, OverflowError) as error:
        raise InputError(f"not laid out as {tool} writes its keypoints") from error
