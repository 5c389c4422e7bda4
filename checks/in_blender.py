"""Blender must import a folder's BVH files and glb with the capture's joints. A second argument names a picture."""

import csv
import sys
from pathlib import Path

import bpy
import numpy as np
from truth import Truth, verdict

LIMIT_MM = 10
LIMBS = {"Arm": "shoulder", "ForeArm": "elbow", "Hand": "wrist", "UpLeg": "hip", "Leg": "knee", "Foot": "ankle"}
JOINTS = {"Hips": "pelvis", "Spine1": "spine", "Neck": "neck"} | {
    side.title() + bone: f"{side}_{joint}"
    for side in ("left", "right")
    for bone, joint in (LIMBS | {"ToeBase": "big_toe"}).items()
}
# The skin is nowhere further than this from a joint inside it.
SKIN_MM = 200


def go_to(frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)


def heads(armature):
    return np.array([armature.matrix_world @ armature.pose.bones[name].head for name in JOINTS])


def check_bvh(folder, truth):
    errors = []
    for row in csv.DictReader((folder / "bvh_timing.csv").read_text().splitlines()):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        start, scene = int(row["start_frame"]), bpy.context.scene
        bpy.ops.import_anim.bvh(filepath=str(folder / row["file"]), frame_start=start, update_scene_fps=True)
        numbers, armature = start + np.arange(int(row["frames"])), bpy.context.object
        hit, frames = truth.frames_at(truth.timestamps[0] + (numbers - 1) * scene.render.fps_base / scene.render.fps)
        expected = truth.positions(int(row["person"]), [*JOINTS.values(), "head_top"])[frames]
        for number, joints in zip(numbers[hit], expected, strict=True):
            go_to(number)
            found = np.vstack([heads(armature), armature.matrix_world @ armature.pose.bones["Head"].tail])
            errors.append(1000 * np.linalg.norm(found - joints, axis=1))
    return [("Blender BVH joints, mm", errors, LIMIT_MM)]


def skin(name):
    """Return the (V, 3) points of a mesh as it is drawn."""
    body = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(body.data.vertices), 3), np.float32)
    body.data.vertices.foreach_get("co", points.ravel())
    matrix = np.array(body.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def check_glb(folder, truth):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(folder / "scene.glb"))
    expected = {person: truth.positions(person, list(JOINTS.values())) for person in truth.people}
    joints, skins, absent, camera = [], [], [[0]], []
    for frame, time in enumerate(truth.timestamps - truth.timestamps[0]):
        go_to(time * bpy.context.scene.render.fps)
        for person, positions in expected.items():
            points = skin(f"person_{person}_body")
            if np.isnan(positions[frame]).any():
                absent.append(1000 * np.ptp(points, axis=0).max())
                continue
            joints.append(1000 * np.linalg.norm(heads(bpy.data.objects[f"person_{person}"]) - positions[frame], axis=1))
            skins.append(1000 * np.linalg.norm(points[:, None] - positions[frame], axis=-1).min(0))
        to_world = np.array(bpy.data.objects["Camera"].matrix_world) * (1, -1, -1, 1)
        camera.append(1000 * np.abs(to_world - np.linalg.inv(truth.arrays["world_to_camera"][frame])).max())
    return [
        ("Blender glb joints, mm", joints, LIMIT_MM),
        ("Blender glb skin from its joints, mm", skins, SKIN_MM),
        ("Blender glb size of absent people, mm", absent, 1),
        ("Blender glb camera's place and axes, mm", camera, LIMIT_MM),
    ]


def render(path, truth):
    """Photograph the imported glb through its own camera, halfway through."""
    scene, (width, height) = bpy.context.scene, truth.arrays["image_size"].tolist()
    go_to(np.ptp(truth.timestamps) / 2 * scene.render.fps)
    bpy.ops.mesh.primitive_plane_add(size=200)
    bpy.ops.object.light_add(type="SUN", rotation=(0.9, 0, 0.6))
    bpy.context.object.data.energy = 3
    scene.camera, scene.render.engine, scene.cycles.samples = bpy.data.objects["Camera"], "CYCLES", 4
    scene.cycles.use_denoising = False
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = width, height, str(path)
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    truth = Truth(folder)
    results = check_bvh(folder, truth) + check_glb(folder, truth)
    if len(sys.argv) > 2:
        render(Path(sys.argv[2]).resolve(), truth)
    verdict(results)
