"""A picture of composed scenes, through the camera and from the side."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from monomocap.core import BODY, Capture, Keypoints
from monomocap.core.files import replacing
from monomocap.export.palette import person_colour

_BONES = np.transpose([BODY.parents, BODY.children])


def draw_scenes(scenes: list[tuple[str, Keypoints, Capture]], path: Path) -> Path:
    """Draw each scene, given as its name, detections and truth."""
    columns = min(len(scenes), 2)
    rows = -(-len(scenes) // columns)
    figure = Figure((8 * columns, 0.3 + 2.8 * rows), layout="constrained")
    figure.suptitle("Lines: the truth. Dots: detected joints. Crosses: undetected joints.")
    for panel, (name, keypoints, truth) in zip(
        figure.subfigures(rows, columns, squeeze=False).flat, scenes, strict=False
    ):
        image, side = panel.subplots(1, 2)
        frame = int(np.sort(truth.frame)[len(truth) // 2])
        _draw_image(image, keypoints[keypoints.frame == frame], truth[truth.frame == frame])
        _draw_side(side, truth, frame)
        image.set_title(f"{name}, frame {frame}", fontsize="medium")
    with replacing(path) as scratch:
        figure.savefig(scratch)
    return path


def _draw_image(plot: Axes, keypoints: Keypoints, truth: Capture) -> None:
    pixels = truth.camera().project(truth.points_camera())
    for person, joints in zip(truth.person, pixels, strict=True):
        plot.plot(*joints[_BONES].T, color=_colour(person), linewidth=1.5)
    plot.plot(*keypoints.keypoints[..., :2].reshape(-1, 2).T, ".", color="black", markersize=2)
    plot.plot(*pixels[~truth.observed].T, "x", color="grey", markersize=3, markeredgewidth=0.6)
    width, height = truth.image_size
    plot.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xticks=[], yticks=[])


def _draw_side(plot: Axes, truth: Capture, frame: int) -> None:
    """The floor, the camera and the people in one frame, seen from the camera's right."""
    now, transform = truth[truth.frame == frame], truth.world_to_camera[frame]
    plot.axhline(0, color="lightgrey")
    for person, joints in zip(now.person, now.positions, strict=True):
        plot.plot(*joints[_BONES, 1:].T, color=_colour(person), linewidth=1.5)
    eye = -transform[:3, 3] @ transform[:3, :3]
    plot.plot(*np.transpose([eye, eye + transform[2, :3]])[1:], "s-", color="black", markevery=[0])
    plot.set_aspect("equal", "datalim")
    plot.set_title("from the side, in metres", fontsize="medium")


def _colour(person: int) -> np.ndarray:
    return np.divide(person_colour(int(person)), 255)
