"""Binary glTF: everyone as a skinned figure, and the camera, in one animation with Y up."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.gltf import INDICES, VERTICES, Document
from monomocap.export.mannequin import Mesh, mannequin
from monomocap.export.options import UNITS, Options
from monomocap.export.palette import person_colour
from monomocap.export.rig import BONES, Rig, children, solve_rigs
from monomocap.export.timeline import Clock, Track, interpolate, interpolate_turns, to_y_up, tracks
from monomocap.export.vectors import dot

# OpenCV's camera looks along +z with y down; glTF's along -z with y up.
FLIP_CAMERA = np.array([1, -1, -1])
# From a hand's breadth to beyond where anyone can be made out.
CLIP_M = (0.1, 1000.0)
# glTF's colours are linear, and the palette's are for a screen.
SCREEN_GAMMA = 2.2


def write_glb(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `scene.glb`. It keeps the capture's own timestamps, less the first, unless a frame rate is asked for."""
    clock = Clock.of(capture, options.fps)
    scene = _Scene(clock.start_s, UNITS[options.units or "m"])

    def key_times(frame: np.ndarray) -> np.ndarray:
        times = capture.timestamps[frame]
        return times if options.fps is None else clock.seconds(clock.cover(times, frame)[0])

    for track, rig in solve_rigs(tracks(capture, options.in_place), capture.joint_names):
        figure = scene.add_figure(track, rig if options.fps is None else rig.at(key_times(track.frame)))
        scene.show_only_in(figure, track.frame, capture.timestamps)
        if options.in_place:  # or else everyone would stand on one spot
            start = capture.joint("pelvis")[track.rows[0]] * (1, 1, 0)
            scene.gltf.json["nodes"][figure]["translation"] = (to_y_up(start) * scene.scale).tolist()
    if len(capture.timestamps):
        scene.add_camera(capture, key_times(np.arange(len(capture.timestamps))))
    path = folder / "scene.glb"
    with replacing(path) as scratch:
        scene.save(scratch)
    return [path]


class _Scene:
    """Figures and a camera, and their one animation."""

    def __init__(self, start_s: float, scale: float) -> None:
        self.start_s, self.scale, self.gltf = start_s, scale, Document()
        self.roots: list[int] = []
        self.samplers: list[dict[str, Any]] = []
        self.channels: list[dict[str, Any]] = []
        self.topology: tuple[int, ...] = ()

    def add_root(self, **node: Any) -> int:
        self.roots.append(self.gltf.add("nodes", **node))
        return self.roots[-1]

    def animate(self, times: np.ndarray, curves: dict[tuple[int, str], np.ndarray], how: str = "LINEAR") -> None:
        """Add (N, C) curves, by node and property, that share (N,) times."""
        seconds, keys = np.unique((times - self.start_s).astype(np.float32), return_index=True)
        clock = self.gltf.store(seconds)
        for (node, path), values in curves.items():
            self.channels.append({"sampler": len(self.samplers), "target": {"node": node, "path": path}})
            self.samplers.append({"input": clock, "output": self.gltf.store(values[keys]), "interpolation": how})

    def add_figure(self, track: Track, rig: Rig) -> int:
        """Add a person's bones, skin and motion, and return the node that holds the bones."""
        first = len(self.gltf.json.get("nodes", ()))
        node_of = {bone.name: first + index for index, bone in enumerate(BONES)}
        for name in node_of:
            below = {"children": [node_of[child] for child in children(name)]} if children(name) else {}
            self.gltf.add("nodes", name=name, translation=(rig.offsets[name] * self.scale).tolist(), **below)
        figure = self.add_root(name=track.name, children=[node_of["Hips"]])
        unbind = np.tile(np.eye(4), (len(BONES), 1, 1))
        unbind[:, 3, :3] = -np.array(list(rig.rest().values())) * self.scale  # stored column by column
        joints = list(node_of.values())
        skin = self.gltf.add("skins", name=track.name, joints=joints, inverseBindMatrices=self.gltf.store(unbind))
        self.add_root(name=f"{track.name}_body", mesh=self._add_mesh(track, mannequin(rig)), skin=skin)
        turns = _short_way(rig.turns).swapaxes(0, 1)
        curves = {(node, "rotation"): curve for node, curve in zip(joints, turns, strict=True)}
        self.animate(rig.times, curves | {(node_of["Hips"], "translation"): rig.root * self.scale})
        return figure

    def _add_mesh(self, track: Track, mesh: Mesh) -> int:
        store = self.gltf.store
        if not self.topology:
            only = np.array([1, 0, 0, 0])  # of the four bones that a point may follow
            self.topology = (
                store(mesh.bones[:, None] * only, "u1", VERTICES),
                store(np.tile(only, (len(mesh.bones), 1)), "<f4", VERTICES),
                store(mesh.triangles.ravel(), "<u2", INDICES),
            )
        bones, weights, triangles = self.topology
        attributes = {
            "POSITION": store(mesh.points * self.scale, target=VERTICES),
            "NORMAL": store(mesh.normals, target=VERTICES),
            "JOINTS_0": bones,
            "WEIGHTS_0": weights,
        }
        colour = [(value / 255) ** SCREEN_GAMMA for value in person_colour(track.person)]
        surface = {"baseColorFactor": [*colour, 1], "metallicFactor": 0, "roughnessFactor": 0.6}
        material = self.gltf.add("materials", name=track.name, pbrMetallicRoughness=surface)
        primitive = {"attributes": attributes, "indices": triangles, "material": material}
        return self.gltf.add("meshes", name=track.name, primitives=[primitive])

    def show_only_in(self, node: int, frame: np.ndarray, timestamps: np.ndarray) -> None:
        """Shrink a node to nothing outside (N,) rising frames. It switches midway between two frames."""
        if len(frame) == len(timestamps):
            return
        switches = np.union1d(np.setxor1d(frame, frame + 1), 0)
        switches = switches[switches < len(timestamps)]
        times = (timestamps[switches] + timestamps[np.maximum(switches - 1, 0)]) / 2
        self.animate(times, {(node, "scale"): np.isin(switches, frame)[:, None] * np.ones(3)}, "STEP")

    def add_camera(self, capture: Capture, times: np.ndarray) -> None:
        """Add the camera with the first frame's lens, and its path if it moves."""
        (width, height), (fx, fy, _) = capture.image_size, capture.intrinsics[0].diagonal().tolist()
        near, far = (distance * self.scale for distance in CLIP_M)
        yfov = float(2 * np.arctan(height / 2 / fy))
        lens = {"aspectRatio": width / fx / (height / fy), "yfov": yfov, "znear": near, "zfar": far}
        camera = self.gltf.add("cameras", name="Camera", type="perspective", perspective=lens)
        axes, shift = to_y_up(capture.world_to_camera[:, :3, :3]), capture.world_to_camera[:, :3, 3:]
        centres = interpolate(-(axes * shift).sum(1) * self.scale, capture.timestamps, times)
        turns = Rotation.from_matrix(axes.swapaxes(1, 2) * FLIP_CAMERA).as_quat()[:, None]
        pose = {
            "translation": centres,
            "rotation": _short_way(interpolate_turns(turns, capture.timestamps, times))[:, 0],
        }
        first = {path: values[0].tolist() for path, values in pose.items()}
        node = self.add_root(name="Camera", camera=camera, **first)
        if (capture.world_to_camera != capture.world_to_camera[0]).any():
            self.animate(times, {(node, path): values for path, values in pose.items()})

    def save(self, path: Path) -> None:
        self.gltf.add("scenes", name="Capture", **({"nodes": self.roots} if self.roots else {}))
        if self.channels:
            self.gltf.add("animations", name="Capture", samplers=self.samplers, channels=self.channels)
        self.gltf.save(path)


def _short_way(turns: np.ndarray) -> np.ndarray:
    """Give each of (N, B, 4) quaternions the sign nearest to the one before, so that players take the short way."""
    flips = np.cumulative_sum(dot(turns[1:], turns[:-1]) < 0, axis=0, include_initial=True)
    return turns * (1 - flips[..., None] % 2 * 2)
