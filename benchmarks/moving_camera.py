"""Measure the camera's path on still clips that are warped by a known pan with hand shake.

    python benchmarks/moving_camera.py ../shared/samples/videos/three_people.mp4 [--fov 60] [--keep DIR]

Each clip is taken to have been filmed through the lens `--fov`, and is filmed again by a camera on the same spot
that swings 15 degrees to each side. Both versions go through the whole product, from their pixels.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

import monomocap
from monomocap.core import Camera, Capture, Keypoints
from monomocap.core.rows import frame_rate, groups
from monomocap.detect import detect
from monomocap.read.footage import open_footage
from monomocap.solve.lens import find_camera_path

PAN_DEG = 15.0
# A hand wavers by about this much around each axis, mostly between these frequencies.
SHAKE_DEG = 0.4
SHAKE_HZ = (0.7, 6.0)
SHAKE_WAVES = 8
# A person further than this from everyone in the other version is counted as unmatched.
SAME_PERSON_M = 1.5


def pan_with_shake(times: np.ndarray, seed: int = 0) -> np.ndarray:
    """Return (T, 3, 3) rotations from the first frame: one full swing over the clip."""
    rng = np.random.default_rng(seed)
    cycles = times[:, None, None] * rng.uniform(*SHAKE_HZ, (3, SHAKE_WAVES)) + rng.random((3, SHAKE_WAVES))
    angles = SHAKE_DEG * np.sin(2 * np.pi * cycles).sum(-1) / np.sqrt(SHAKE_WAVES / 2)
    angles[:, 0] += PAN_DEG * np.sin(2 * np.pi * times / times[-1])
    return Rotation.from_euler("yxz", angles - angles[0], degrees=True).as_matrix()


def write_warped(source: Path, target: Path, camera: Camera, times: np.ndarray, rotations: np.ndarray) -> None:
    """Film a clip again through a turning camera. What the original never saw is black."""
    with av.open(str(target), "w") as container:
        stream = container.add_stream("libx264", round(frame_rate(times)), {"crf": "20", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = camera.image_size
        for (_, picture), rotation in zip(open_footage(source), rotations, strict=True):
            image = picture.rgb()
            homography = camera.intrinsics @ rotation @ np.linalg.inv(camera.intrinsics)
            warped = cv2.warpPerspective(image, homography, camera.image_size)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(warped, "rgb24")))
        container.mux(stream.encode())


def detected(video: Path, folder: Path) -> Keypoints:
    """Detect once, and reuse the result on later runs that keep their files."""
    saved = folder / f"{video.stem}.npz"
    if not saved.exists():
        detect(open_footage(video)).save(saved)
    return Keypoints.load(saved)


def carried_along(still: Keypoints, moving: Keypoints, camera: Camera, rotations: np.ndarray) -> Keypoints:
    """Move the still clip's keypoints by the true pan, and pair them with the warped clip's measured background.

    What then differs in the world is owed to the camera's path, and not to the detector seeing other pixels.
    """
    points = still.keypoints.copy()
    points[..., :2] = camera.project(camera.rays(points[..., :2]) @ rotations[still.frame].swapaxes(1, 2))
    return replace(still, keypoints=points, background=moving.background, parallax=moving.parallax)


def position_errors(still: Capture, moving: Capture) -> np.ndarray:
    """Return (R,) mean joint distances in the world for the rows of `still`; NaN where nobody matches."""
    errors = np.full(len(still.frame), np.nan)
    for frame, rows in groups(still.frame):
        others = moving.positions[moving.frame == frame]
        distances = np.linalg.norm(still.positions[rows, None] - others, axis=-1).mean(-1)
        mine, theirs = linear_sum_assignment(np.minimum(distances, SAME_PERSON_M))
        errors[rows[mine]] = distances[mine, theirs]
    return np.where(errors < SAME_PERSON_M, errors, np.nan)


def measure(video: Path, fov: float, folder: Path) -> None:
    """Print one clip's figures."""
    still = detected(video, folder)
    camera, truth = Camera.from_fov(fov, still.image_size), pan_with_shake(still.timestamps)
    warped = folder / f"{video.stem}_panned_{fov:g}.mp4"
    if not warped.exists():
        write_warped(video, warped, camera, still.timestamps, truth)
    moving = detected(warped, folder)

    print(video.name)
    for label, path in (("lens given", find_camera_path(moving, fov=fov)), ("no lens", find_camera_path(moving))):
        worst_deg = np.degrees(Rotation.from_matrix(path.steady_to_camera @ truth.swapaxes(1, 2)).magnitude().max())
        print(
            f"  {label}: worst rotation error {worst_deg:.2f} deg, focal length from {path.lens_source} off by "
            f"{path.camera.focal_px / camera.focal_px - 1:+.1%}, zoom off by {np.abs(path.zoom - 1).max():.1%}, "
            f"may travel in {path.may_travel.mean():.0%} of frames"
        )
    capture = monomocap.run(still, fov=fov)
    carried = carried_along(still, moving, camera, truth)
    for label, keypoints in (("detected again", moving), ("same keypoints", carried)):
        other = monomocap.run(keypoints, fov=fov)
        errors_cm = 100 * position_errors(capture, other)
        matched = errors_cm[np.isfinite(errors_cm)]
        frames = np.array([capture.world_to_camera[0], other.world_to_camera[0]])
        tilt_deg = np.degrees(np.arccos(min(frames[0, :3, 2] @ frames[1, :3, 2], 1)))
        print(
            f"  {label}: world positions {matched.mean():.1f} cm apart (median {np.median(matched):.1f}) in "
            f"{len(matched)} of {len(errors_cm)} poses; the floors differ by {tilt_deg:.1f} deg"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="+", help="clips from a still camera")
    parser.add_argument("--fov", type=float, default=60.0, help="degrees across the longer side")
    parser.add_argument("--keep", type=Path, help="a folder in which warped clips and detections are kept and reused")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for video in args.videos:
            measure(video, args.fov, folder)


if __name__ == "__main__":
    main()
