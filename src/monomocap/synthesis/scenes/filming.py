"""One composed scene as the records that the rest of the product works with."""

import numpy as np

from monomocap.core import BODY, Camera, Capture, Keypoints
from monomocap.core.body import axes
from monomocap.core.skeleton import LANDMARKS
from monomocap.synthesis.motion.clips import Motion
from monomocap.synthesis.scenes.batch import Scenes
from monomocap.synthesis.scenes.compose import compose_on_stage
from monomocap.synthesis.scenes.options import SceneOptions

LONGER_SIDE_PX = 1920


def film(
    rng: np.random.Generator, motion: Motion, options: SceneOptions, people: int, frames: int
) -> tuple[Keypoints, Capture]:
    """Compose a scene. Returns what the detector reports, with identities, and the truth."""
    scene, stage = compose_on_stage(rng, motion, options, (1, people, frames))
    half_width, half_height = stage.half_size[0] * scene.focal[0] * LONGER_SIDE_PX / 2
    fov_deg = 2 * np.degrees(np.arctan(1 / float(scene.focal[0])))
    camera = Camera.from_fov(fov_deg, (round(2 * half_width), round(2 * half_height)))
    return _as_records(scene, camera, stage.camera_height[0])


def _as_records(scene: Scenes, camera: Camera, camera_height: float) -> tuple[Keypoints, Capture]:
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
    world_to_camera[:3, 3] = -camera_height * up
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
