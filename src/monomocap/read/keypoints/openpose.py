"""OpenPose's JSON, which Pose2Sim and AlphaPose write too: a file a frame, and in it a flat list for each person."""

from collections.abc import Iterable
from typing import Any

from monomocap.read.keypoints.detections import Collector


def read_people(found: Collector, people: Iterable[Any]) -> None:
    """Add one frame's people."""
    found.facts.centred_shares = True
    for person in people:
        # The first versions have other keys. Pose2Sim keeps the place of someone absent with an empty entry.
        keys = [key for key in ("pose_keypoints_2d", "pose_keypoints", "joints") if key in person]
        identity = person.get("person_id")
        identity = identity[0] if isinstance(identity, list) and identity else identity
        found.add(person[keys[0]] if person else [], identity=identity)
