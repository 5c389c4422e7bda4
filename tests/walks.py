"""The made-up walkers as motion to train on."""

import numpy as np
from figures import walker

from monomocap.core import BODY
from monomocap.core.body import complete
from monomocap.core.skeleton import LANDMARKS
from monomocap.synthesis.motion.clips import FPS, Clip


def walk(name="walk", frames=60, partner=None, **gait):
    points = complete(LANDMARKS.gather(walker(np.arange(frames) / FPS, **gait), BODY.names))
    return Clip(name, name, points.astype(np.float32), partner)


def walks():
    """Two who walk side by side, one who crosses their way in a short clip, and one who stands."""
    return [
        walk("left", partner="right", start=(0, 0), heading_deg=0),
        walk("right", partner="left", start=(1, 0), heading_deg=0, height=1.85, phase=0.3),
        walk("short", frames=20, heading_deg=110, height=1.55),
        walk("still", stride=0, heading_deg=200),
    ]
