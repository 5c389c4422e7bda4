"""COCO's keypoint results, and its annotations."""

from collections.abc import Iterable
from typing import Any

from monomocap.core.camera import checked_image_size
from monomocap.read.keypoints.alphapose import start_image
from monomocap.read.keypoints.detections import Collector

_WHOLE_BODY = ("foot_kpts", "face_kpts", "lefthand_kpts", "righthand_kpts")


def read_person(found: Collector, person: Any) -> None:
    """Add a result or an annotation. COCO-WholeBody keeps feet, face and hands in lists of their own."""
    start_image(found, person["image_id"])
    rest = [value for key in _WHOLE_BODY for value in person.get(key, ())]
    found.add(person["keypoints"] + rest, identity=person.get("track_id"), confidence=person.get("score"))


def read_annotations(found: Collector, annotations: Iterable[Any]) -> None:
    """Add the annotations that are of people; those of other things have no keypoints."""
    for annotation in annotations:
        if "keypoints" in annotation:
            read_person(found, annotation)


def read_images(found: Collector, images: Iterable[Any]) -> None:
    """List every image, also those with nobody in them."""
    for image in images:
        found.start_frame(image["id"])
        if "width" in image:
            found.facts.sizes[str(image["id"])] = checked_image_size((float(image["width"]), float(image["height"])))


def read_joint_names(found: Collector, categories: Iterable[Any]) -> None:
    """Take the names of the first category that has keypoints."""
    for category in categories:
        if not found.facts.joint_names and "keypoints" in category:
            found.facts.joint_names = [str(name) for name in category["keypoints"]]
