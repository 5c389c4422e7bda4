"""MMPose's JSON: the results of its demos, which name the joints, and the predictions of its inferencer."""

from collections.abc import Iterable
from typing import Any

from monomocap.read.keypoints.detections import Collector
from monomocap.read.keypoints.layouts import LAYOUTS


def read_joint_names(found: Collector, meta_info: Any) -> None:
    """Take the joints' names from `meta_info`. In Human3.6M's, `neck_base` is the nose."""
    if meta_info.get("dataset_name") == "h36m":
        found.facts.joint_names = LAYOUTS["h36m17"]
    elif names := meta_info.get("keypoint_id2name"):
        found.facts.joint_names = [str(names[str(number)]) for number in range(len(names))]


def read_entries(found: Collector, entries: Iterable[Any]) -> None:
    """Add the frames of a video, or the people of an image."""
    for entry in entries:
        read_entry(found, entry)


def read_entry(found: Collector, entry: Any) -> None:
    """Add one frame of a video, or one person of an image."""
    if "instances" in entry or "frame_id" in entry:
        found.facts.video = True
        found.start_frame(entry["frame_id"])
    for person in entry.get("instances", [entry]):
        found.add(person["keypoints"], person["keypoint_scores"], person.get("track_id"))
