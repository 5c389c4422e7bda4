"""From pixels to 2D keypoints."""

from monomocap.detect.detectors import DETECTORS, Detector, load_detector
from monomocap.detect.recording import detect

__all__ = ["DETECTORS", "Detector", "detect", "load_detector"]
