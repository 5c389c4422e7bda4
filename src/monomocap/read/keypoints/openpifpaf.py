"""OpenPifPaf's JSON: a list of people for an image, or a line for each frame of a video."""

from collections.abc import Iterable
from typing import Any

from monomocap.read.keypoints.detections import Collector


def start_frame(found: Collector, number: Any) -> None:
    """Begin a line of a video."""
    found.facts.video = True
    found.start_frame(number)


def read_people(found: Collector, people: Iterable[Any]) -> None:
    """Add one frame's people."""
    for person in people:
        read_person(found, person)


def read_person(found: Collector, person: Any) -> None:
    """Add a person, who has an `id_` if a tracking model found them."""
    found.add(person["keypoints"], identity=person.get("id_"))
