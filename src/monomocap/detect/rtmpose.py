"""RTMPose on boxes from YOLOX, run by the optional package rtmlib."""

import io
import zipfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core import InputError, MonomocapError
from monomocap.core.extras import needing_extras
from monomocap.detect.downloads import cache_folder, offline_folder
from monomocap.read.keypoints.layouts import LAYOUTS

# How each network's file name starts, and its key among rtmlib's addresses.
_ADDRESS_KEYS = {"yolox": "det", "rtmpose": "pose"}
_JOINTS_BY_COUNT = {len(LAYOUTS[name]): LAYOUTS[name] for name in ("coco17", "halpe26")}
# RTMPose answers for every joint; below this score the answer is a guess.
LEAST_SCORE = 0.15


class RTMPose:
    """A `Detector` that looks at each frame afresh."""

    def __init__(self, weights: Path | None = None) -> None:
        """Load `yolox*.onnx` and `rtmpose*.onnx` from a folder, or else have rtmlib download its balanced pair."""
        with needing_extras():
            import rtmlib
        folder = offline_folder(weights)
        boxes, joints = (_file_in(folder, kind) if folder else _downloaded(kind) for kind in _ADDRESS_KEYS)
        self._find_boxes, self._find_joints = _opened(rtmlib.YOLOX, boxes), _opened(rtmlib.RTMPose, joints)
        # rtmlib wants YOLOX's size as height and width, but RTMPose's as width and height.
        self._find_joints.model_input_size = self._find_joints.model_input_size[::-1]
        height, width = self._find_boxes.model_input_size
        count = self._find_joints(np.zeros((height, width, 3), np.uint8))[1].shape[1]
        if count not in _JOINTS_BY_COUNT:
            raise InputError(f"{joints}: has {count} joints, not COCO's 17 or Halpe's 26")
        self.joint_names = _JOINTS_BY_COUNT[count]

    def reset(self) -> None:
        """There is nothing to forget."""

    def __call__(self, image: np.ndarray, seconds: float) -> np.ndarray:
        bgr = np.ascontiguousarray(image[..., ::-1])
        boxes = self._find_boxes(bgr)
        if len(boxes) == 0:  # rtmlib would take the whole image for a person
            return np.empty((0, len(self.joint_names), 3))
        points, scores = self._find_joints(bgr, boxes)
        seen = (scores >= LEAST_SCORE) & ((points >= 0) & (points < image.shape[1::-1])).all(-1)
        return np.where(seen[..., None], np.dstack([points, scores.clip(0, 1)]), np.nan)


def _file_in(folder: Path, kind: str) -> Path:
    files = [path for path in folder.glob("*") if path.name.lower().startswith(kind) and path.suffix.lower() == ".onnx"]
    if len(files) != 1:
        raise InputError(f"{folder}: must hold one file named {kind}*.onnx, not {len(files)}")
    return files[0]


def _downloaded(kind: str) -> Path:
    from rtmlib import BodyWithFeet
    from rtmlib.tools.file import download_checkpoint

    address, folder = BodyWithFeet.MODE["balanced"][_ADDRESS_KEYS[kind]], cache_folder() / "rtmpose"
    try:
        return Path(download_checkpoint(address, str(folder)))
    except (OSError, zipfile.BadZipFile) as error:
        target = folder / f"{Path(address).stem}.onnx"
        advice = f"Fetch {address}, and save the end2end.onnx in it under that name"
        raise MonomocapError(f"{target}: the download failed ({error}). {advice}") from error


def _opened(tool_class: type, path: Path) -> Any:
    """Make one of rtmlib's tools, quietly, with the height and width that its graph states."""
    try:
        with redirect_stdout(io.StringIO()):
            tool = tool_class(str(path), backend="onnxruntime")
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise InputError(f"{path}: not an ONNX model that onnxruntime can run") from error
    size = tuple(tool.session.get_inputs()[0].shape[2:])
    if len(size) != 2 or not all(isinstance(side, int) for side in size):
        raise InputError(f"{path}: must take images of one fixed size")
    tool.model_input_size = size
    return tool
