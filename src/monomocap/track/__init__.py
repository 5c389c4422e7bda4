"""Identities over time."""

from monomocap.track.offline import track
from monomocap.track.online import Tracker
from monomocap.track.sightings import Sightings

__all__ = ["Sightings", "Tracker", "track"]
