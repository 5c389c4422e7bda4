"""From tracked 2D keypoints to 3D, with a trained network."""

from monomocap.lift.lifted import Lifted
from monomocap.lift.lifter import MODELS, Lifter, open_lifter
from monomocap.lift.windows import lift, liftable

__all__ = ["MODELS", "Lifted", "Lifter", "lift", "liftable", "open_lifter"]
