"""OpenPifPaf's JSON: a list of people for an image, or a line for each frame of a video."""

from collections.abc import Iterable
from typing import Any

from monomocap.core.errors import InputError
from monomocap.read.keypoints.detections import Collector


def read_frame(found: Collector, line: tuple[Any, Iterable[Any]]) -> None:
    """Add a line of a video: its `frame` and its `predictions`."""
    number, people = line
    found.facts.video = True
    found.start_frame(number)
    for person in people:
        read_person(found, person)


def read_person(found: Collector, person: Any) -> None:
    """Add a person, who has an `id_` if a tracking model found them."""
    # Someone's own list of many frames would otherwise pass for a crowd in one.
    if timed := [key for key in person if key.lower().startswith(("frame", "time", "image", "img"))]:
        raise InputError(f"its people have a {timed[0]!r}, which no format that is read has; COCO's key is 'image_id'")
    if "bbox" in person:
        found.facts.usual_layout = "coco17"
    found.add(person["keypoints"], identity=person.get("id_"))
