"""Composed scenes as files: what a detector would report, the lens, the truth, and a picture."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from monomocap.core import BODY, Camera, Capture, InputError, Keypoints, Progress, silent
from monomocap.core.body import axes
from monomocap.core.files import replacing
from monomocap.core.skeleton import LANDMARKS
from monomocap.export.palette import person_colour
from monomocap.training.motion.clips import Motion
from monomocap.training.motion.folder import read_motion
from monomocap.training.recipe import Recipe
from monomocap.training.scenes.batch import Scenes
from monomocap.training.scenes.compose import compose_on_stage

LONGER_SIDE_PX = 1920
# More scenes than this would be too small to make out.
PICTURED = 8
_BONES = np.transpose([BODY.parents, BODY.children])


def synthesize(
    recipe: Recipe, data: Path, out: Path, shape: tuple[int, int, int], seed: int = 0, progress: Progress = silent
) -> Path:
    """Write a folder for each of (scenes, people, frames), and return the path of a picture of the first few.

    A scene follows from the seed and its number, however many there are.
    """
    if recipe.data.dataset is not None:
        raise InputError(f"scenes are written from motion files only, but the recipe names {recipe.data.dataset}")
    motion = Motion(read_motion(data, recipe.data.amc_fps))
    count, people, frames = shape
    pictured = []
    for number in range(1, count + 1):
        rng = np.random.default_rng([seed, number])
        scene, stage = compose_on_stage(rng, motion, recipe.scenes, (1, people, frames))
        half_width, half_height = stage.half_size[0] * scene.focal[0] * LONGER_SIDE_PX / 2
        fov_deg = 2 * np.degrees(np.arctan(1 / float(scene.focal[0])))
        camera = Camera.from_fov(fov_deg, (round(2 * half_width), round(2 * half_height)))
        keypoints, truth = _as_records(scene, camera)
        name = f"scene_{number:04}"
        keypoints.save(out / name / "keypoints.npz")
        truth.save(out / name / "truth.npz")
        _write_camera(camera, out / name / "camera.yml")
        if number <= PICTURED:
            pictured.append((name, keypoints, truth))
        progress("Composing", number, count)
    return _draw(pictured, out / "scenes.png")


def _as_records(scene: Scenes, camera: Camera) -> tuple[Keypoints, Capture]:
    """Turn a batch of one scene into rows. Someone who is wholly hidden has a row in the truth only."""
    present = np.isfinite(scene.points[0]).all((2, 3))
    frame, slot = np.nonzero(present.T)
    person = present.argmax(1).argsort(kind="stable").argsort()[slot] + 1
    rays, times, up = scene.rays[0, slot, frame], scene.times[0], scene.up[0]
    seen = rays[..., 2] > 0
    pixels = camera.project(np.dstack([rays[..., :2], np.ones_like(seen)]))
    keypoints = Keypoints(np.dstack([pixels, rays[..., 2]]), frame, times, LANDMARKS.names, camera.image_size, person)
    world_to_camera = np.eye(4)
    world_to_camera[:3, :3] = axes(np.cross((0, 0, 1), up), up).T
    world_to_camera[:3, 3] = -scene.camera_height[0] * up
    truth = Capture(
        positions=(scene.points[0, slot, frame, : len(BODY)] - world_to_camera[:3, 3]) @ world_to_camera[:3, :3],
        frame=frame,
        person=person,
        observed=seen[:, : len(BODY)],
        joint_uncertainty=np.zeros((len(frame), len(BODY))),
        distance_uncertainty=np.zeros(len(frame)),
        height=scene.stature[0, slot],
        timestamps=times,
        shot=keypoints.shot,
        joint_names=BODY.names,
        world_to_camera=np.tile(world_to_camera, (len(times), 1, 1)),
        intrinsics=np.tile(camera.intrinsics, (len(times), 1, 1)),
        image_size=camera.image_size,
        distortion=camera.distortion,
    )
    return keypoints[seen.any(1)], truth


def _write_camera(camera: Camera, path: Path) -> None:
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", camera.image_size[0])
    storage.write("image_height", camera.image_size[1])
    storage.write("camera_matrix", camera.intrinsics)
    storage.write("distortion_coefficients", camera.distortion[None])
    with replacing(path) as scratch:
        scratch.write_text(storage.releaseAndGetString())


def _draw(scenes: list[tuple[str, Keypoints, Capture]], path: Path) -> Path:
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
