"""AlphaPose's `alphapose-results.json`: COCO's results, or OpenPose's frames by the names of their images."""

import re
from typing import Any

from monomocap.read.keypoints import openpose
from monomocap.read.keypoints.detections import Collector


def read_person(found: Collector, person: Any) -> None:
    """Add an entry of the default format. `idx` is an integer only if people were tracked, and otherwise a list."""
    start_image(found, person["image_id"])
    found.add(person["keypoints"], identity=person["idx"])


def read_frame(found: Collector, member: tuple[str, Any]) -> None:
    """Add a frame of the formats `open` and `cmu`."""
    name, frame = member
    start_image(found, name)
    openpose.read_people(found, frame["people"] if "people" in frame else frame["bodies"])


def start_image(found: Collector, name: Any) -> None:
    """Begin a frame. Those of a video are called `0.jpg`, `1.jpg` and so on, and the empty ones are left out."""
    if not found.labels and re.fullmatch(r"[1-9][0-9]*\.jpg", str(name)):
        found.facts.first_number = 0
    found.start_frame(name)
