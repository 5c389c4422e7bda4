"""Scale, children, jumps and cropped bodies, on scenes composed from subjects that the lifter was not trained on.

    python benchmarks/composed.py ../shared/mocap

The product sees COCO's 17 joints with white noise, who is who, and the lens.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import monomocap
from monomocap import BODY, Camera, Keypoints
from monomocap.core import CameraPath
from monomocap.core.body import length, stature, unit
from monomocap.core.rows import runs
from monomocap.core.skeleton import FOOT_POINTS, LANDMARKS, LIMB_JOINTS, both
from monomocap.lift import lift, open_lifter
from monomocap.synthesis.motion.clips import FPS
from monomocap.synthesis.motion.folder import read_motion
from monomocap.synthesis.motion.held_out import split_motion
from monomocap.synthesis.scenes import bodies, staging
from monomocap.synthesis.scenes.options import SceneOptions

COCO = (*LIMB_JOINTS, "nose", *both("eye", "ear"))
NOISE_M = 0.015
CAMERAS = SceneOptions(
    fov_deg=(55, 80),
    camera_height_m=(1, 3),
    distance_m=(3.5, 9),
    roll_deg=10,
    aim=0.3,
    ground_shift_m=(0,),
    ground_tilt_deg=(0,),
)
PELVIS, FEET, LIMBS = BODY.index("pelvis"), BODY.indices(FOOT_POINTS), BODY.indices(LIMB_JOINTS)
LEGS = both("knee", "ankle", "heel", "big_toe")


@dataclass
class Scene:
    keypoints: Keypoints
    camera: Camera
    truth: np.ndarray
    """(T, N, J, 3) in the camera's axes."""
    up: np.ndarray
    camera_height: float

    def run(self, **options):
        capture = monomocap.run(self.keypoints, self.camera, **options)
        return capture, capture.dense(capture.points_camera())


def sized(rng, motions, statures, uniform=False):
    """Return (N, T, K, 3) bodies of the given statures: with varied proportions, or the recorded ones scaled."""
    motions, statures = np.stack(motions), np.float32(statures)
    if uniform:
        return motions * (statures / np.median(stature(motions), 1))[:, None, None, None]
    return bodies.reshape(rng, motions, statures, np.zeros(len(motions), bool))


def film(rng, people, together=False):
    leader = np.zeros((1, len(people)), int) if together else np.arange(len(people))[None]
    points = staging.turn(rng, people[None], leader, 180)
    points, stage = staging.place(rng, points, leader, staging.draw_stage(rng, CAMERAS, 1), 2)
    truth = points[0].swapaxes(0, 1)
    size = (stage.half_size[0] / stage.half_size.max() * 1920).round()
    camera = Camera.from_fov(2 * np.degrees(np.arctan(stage.half_size.max())), size)
    seen = truth[:, :, LANDMARKS.indices(COCO)]
    pixels = camera.project(seen + rng.normal(0, NOISE_M, seen.shape))
    score = 0.85 * ((pixels >= 0) & (pixels < size)).all(-1, keepdims=True)
    frame, person = np.indices(truth.shape[:2]).reshape(2, -1)
    rows = np.concatenate([pixels, score], -1).reshape(-1, len(COCO), 3)
    keypoints = Keypoints(rows, frame, np.arange(len(truth)) / FPS, COCO, size, person + 1)
    up = stage.ground_to_camera[0, :, 2]
    return Scene(keypoints, camera, truth[:, :, : len(BODY)], up, float(-up @ stage.origin[0]))


def cut(rng, clips, frames):
    long_enough = [clip for clip in clips if len(clip) >= frames]
    clip = long_enough[rng.integers(len(long_enough))]
    return clip[rng.integers(len(clip) - frames + 1) :][:frames]


def distance_error(points, truth):
    return np.abs(length(points[:, :, PELVIS]) / length(truth[:, :, PELVIS]) - 1) * 100


def relative_error(points, truth):
    error = points - truth
    return length(error - error[:, :, [PELVIS]])


def groups_of_adults(rng, clips):
    statures = 1.72 * np.exp(rng.normal(0, 0.055, 3))
    scene = film(rng, sized(rng, [cut(rng, clips, 150) for _ in statures], statures))
    (capture, points), (_, known) = scene.run(), scene.run(heights={1: float(statures[0])})
    _, mounted = scene.run(camera_height=scene.camera_height)
    error = relative_error(points, scene.truth)
    missed = np.abs(length(points[:, :, PELVIS]) - length(scene.truth[:, :, PELVIS]))
    return {
        "adults: pose error, mm": error[..., LIMBS].mean() * 1000,
        "adults: velocity error, mm a frame": length(np.diff(points - scene.truth, axis=0))[..., LIMBS].mean() * 1000,
        "adults: tilt error, degrees": np.degrees(np.arccos(min(capture.world_to_camera[0, :3, 2] @ scene.up, 1))),
        "adults: joint cover, %": (error <= capture.dense(capture.joint_uncertainty))[..., LIMBS].mean() * 100,
        "adults: distance cover, %": (missed <= capture.dense(capture.distance_uncertainty)).mean() * 100,
        "adults: distance error, %": distance_error(points, scene.truth).mean(),
        "camera height known: distance error, %": distance_error(mounted, scene.truth).mean(),
        "one height known: everyone's distance error, %": distance_error(known, scene.truth).mean(),
        "one height known: the others' distance error, %": distance_error(known, scene.truth)[:, 1:].mean(),
    }


def child_beside_adult(rng, clips):
    walks = [clip for clip in clips if 0.6 < length(clip[-1, PELVIS] - clip[0, PELVIS]) * FPS / len(clip) < 1.8]
    walk, figures = cut(rng, walks, 75), {}
    heading = unit((walk[-1, PELVIS] - walk[0, PELVIS]) * (1, 1, 0))
    for kind, uniform in (("child", False), ("child with an adult's proportions", True)):
        pair = sized(rng, [walk, walk], (1.75, 1.2), uniform)
        pair[1] += (pair[0] - pair[1])[:, PELVIS].mean(0) * (1, 1, 0) + 0.8 * np.cross(heading, (0, 0, 1))
        scene = film(rng, pair, together=True)
        capture, points = scene.run()
        figures[f"{kind}: height error, %"] = abs(capture.heights[2] / 1.2 - 1) * 100
        figures[f"{kind}: height within 10%, % of scenes"] = (abs(capture.heights[2] / 1.2 - 1) < 0.1) * 100
        figures[f"{kind}: distance error, %"] = distance_error(points, scene.truth)[:, 1].mean()
    return figures


def jump(rng, clips):
    def clearance(points):
        return points[:, FEET, 2].min(1) - np.percentile(points[:, FEET, 2].min(1), 25)

    flights = [
        clip[max(flight.start - 40, 0) : flight.stop + 40]
        for clip in clips
        for flight in runs(clearance(clip) > 0.15)
        if 4 <= flight.stop - flight.start <= 20 and flight.start > 20
    ]
    person = sized(rng, [flights[rng.integers(len(flights))]], 1.72 * np.exp(rng.normal(0, 0.055, 1)))
    capture, _ = film(rng, person).run()
    error = abs(clearance(capture.positions).max() / clearance(person[0]).max() - 1) * 100
    return {"jump: error in the feet's clearance, %": error, "jump: within 20%, % of scenes": (error < 20) * 100}


def upper_body(rng, clips):
    scene = film(rng, sized(rng, [cut(rng, clips, 120)], 1.72 * np.exp(rng.normal(0, 0.055, 1))))
    trunk, figures = BODY.indices(("spine", "neck", *both("shoulder", "hip"))), {}
    for kind, hidden in (("whole body", ()), ("no legs", LEGS), ("no legs or hips", LEGS + both("hip"))):
        shown = scene.keypoints.keypoints * ~np.isin(COCO, hidden)[:, None]
        capture, points = replace(scene, keypoints=replace(scene.keypoints, keypoints=shown)).run()
        figures[f"{kind}: trunk error, mm"] = relative_error(points, scene.truth)[..., trunk].mean() * 1000
    return figures | {
        "no legs or hips: legs marked as observed, %": capture.observed[:, BODY.indices(LEGS)].mean() * 100
    }


def latest_frame(rng, clips):
    """The lifter alone on one window, as live use would run it."""
    lifter = open_lifter("scene")
    scene = film(rng, sized(rng, [cut(rng, clips, lifter.window)], 1.72 * np.exp(rng.normal(0, 0.055, 1))))
    points = lift(scene.keypoints, CameraPath.still(scene.camera, lifter.window), lifter).points
    error = relative_error(points[:, None], scene.truth)[:, 0, LIMBS].mean(1) * 1000
    return {"one window: pose error throughout, mm": error.mean(), "one window: in its last frame, mm": error[-1]}


def held_out(clips):
    """Return the validation subjects' motion, without stairs and ladders."""
    motions = [clip.points for clip in split_motion(clips).held_out]
    return [points for points in motions if np.percentile(points[..., 2].min(1), 75) < 0.1]


def measure(clips, scenes, cases=(groups_of_adults, child_beside_adult, jump, upper_body, latest_frame)):
    figures = defaultdict(list)
    for case in cases:
        for seed in range(scenes):
            for name, value in case(np.random.default_rng(seed), clips).items():
                figures[name].append(value)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--scenes", type=int, default=40)
    args = parser.parse_args()
    print("| Figure | Mean | Median |\n| --- | --- | --- |")
    for name, values in measure(held_out(read_motion(args.corpus)), args.scenes).items():
        print(f"| {name} | {np.mean(values):.3g} | {np.median(values):.3g} |")


if __name__ == "__main__":
    main()
