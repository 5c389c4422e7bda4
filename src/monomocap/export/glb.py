"""Binary glTF: everyone as a skinned figure, and the camera, in one animation with Y up."""

from pathlib import Path

import numpy as np
import pygltflib as gl
from scipy.spatial.transform import Rotation

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.mannequin import Mesh, mannequin
from monomocap.export.options import UNITS, Options
from monomocap.export.palette import person_colour
from monomocap.export.rig import BONES, Rig, children, solve_rig
from monomocap.export.timeline import Clock, Track, interpolate, interpolate_turns, to_y_up, tracks

COMPONENTS = {"float32": gl.FLOAT, "uint16": gl.UNSIGNED_SHORT, "uint8": gl.UNSIGNED_BYTE}
SHAPES = {(): gl.SCALAR, (3,): gl.VEC3, (4,): gl.VEC4, (4, 4): gl.MAT4}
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

    for track in tracks(capture, options.in_place):
        rig = solve_rig(track, capture.joint_names)
        figure = scene.add_figure(track, rig if options.fps is None else rig.at(key_times(track.frame)))
        scene.show_only_in(figure, track.frame, capture.timestamps)
        if options.in_place:  # or else everyone would stand on one spot
            start = capture.joint("pelvis")[track.rows[0]] * (1, 1, 0)
            scene.gltf.nodes[figure].translation = (to_y_up(start) * scene.scale).tolist()
    if len(capture.timestamps):
        scene.add_camera(capture, key_times(np.arange(len(capture.timestamps))))
    path = folder / "scene.glb"
    with replacing(path) as scratch:
        scene.save(scratch)
    return [path]


def _append(items: list, item: object) -> int:
    items.append(item)
    return len(items) - 1


class _Scene:
    """A glTF document and its binary data, as they grow."""

    def __init__(self, start_s: float, scale: float) -> None:
        self.start_s, self.scale = start_s, scale
        self.gltf = gl.GLTF2(asset=gl.Asset(generator="monomocap"), scene=0, scenes=[gl.Scene(name="Capture")])
        self.animation, self.blob = gl.Animation(name="Capture"), bytearray()
        self.topology: tuple[int, ...] = ()

    def store(self, values: np.ndarray, dtype: str = "float32", target: int | None = None) -> int:
        """Add (N, ...) values and return their accessor."""
        values = values.astype(dtype)
        view = gl.BufferView(buffer=0, byteOffset=len(self.blob), byteLength=values.nbytes, target=target)
        self.blob += values.tobytes() + bytes(-values.nbytes % 4)
        accessor = gl.Accessor(
            bufferView=_append(self.gltf.bufferViews, view),
            componentType=COMPONENTS[dtype],
            count=len(values),
            type=SHAPES[values.shape[1:]],
        )
        if accessor.type in (gl.SCALAR, gl.VEC3):  # times and points must state their bounds
            accessor.min, accessor.max = (np.ravel(bound(values, 0)).tolist() for bound in (np.min, np.max))
        return _append(self.gltf.accessors, accessor)

    def add_root(self, node: gl.Node) -> int:
        index = _append(self.gltf.nodes, node)
        self.gltf.scenes[0].nodes.append(index)
        return index

    def animate(self, times: np.ndarray, curves: dict[tuple[int, str], np.ndarray], how: str = "LINEAR") -> None:
        """Add (N, C) curves, by node and property, that share (N,) times."""
        seconds, keys = np.unique((times - self.start_s).astype(np.float32), return_index=True)
        clock = self.store(seconds)
        for (node, path), values in curves.items():
            sampler = gl.AnimationSampler(input=clock, output=self.store(values[keys]), interpolation=how)
            target = gl.AnimationChannelTarget(node=node, path=path)
            channel = gl.AnimationChannel(sampler=_append(self.animation.samplers, sampler), target=target)
            self.animation.channels.append(channel)

    def add_figure(self, track: Track, rig: Rig) -> int:
        """Add a person's bones, skin and motion, and return the node that holds the bones."""
        node_of = {bone.name: len(self.gltf.nodes) + index for index, bone in enumerate(BONES)}
        for name in node_of:
            below, offset = [node_of[child] for child in children(name)], (rig.offsets[name] * self.scale).tolist()
            self.gltf.nodes.append(gl.Node(name=name, translation=offset, children=below))
        figure = self.add_root(gl.Node(name=track.name, children=[node_of["Hips"]]))
        unbind = np.tile(np.eye(4), (len(BONES), 1, 1))
        unbind[:, 3, :3] = -np.array(list(rig.rest().values())) * self.scale  # stored column by column
        skin = gl.Skin(name=track.name, joints=list(node_of.values()), inverseBindMatrices=self.store(unbind))
        mesh = self._add_mesh(track, mannequin(rig))
        self.add_root(gl.Node(name=f"{track.name}_body", mesh=mesh, skin=_append(self.gltf.skins, skin)))
        curves = {(node_of[name], "rotation"): _quaternions(turns) for name, turns in rig.turns.items()}
        self.animate(rig.times, curves | {(node_of["Hips"], "translation"): rig.root * self.scale})
        return figure

    def _add_mesh(self, track: Track, mesh: Mesh) -> int:
        if not self.topology:
            only = np.array([1, 0, 0, 0])  # of the four bones that a point may follow
            self.topology = (
                self.store(mesh.bones[:, None] * only, "uint8", gl.ARRAY_BUFFER),
                self.store(np.tile(only, (len(mesh.bones), 1)), "float32", gl.ARRAY_BUFFER),
                self.store(mesh.triangles.ravel(), "uint16", gl.ELEMENT_ARRAY_BUFFER),
            )
        bones, weights, triangles = self.topology
        attributes = gl.Attributes(
            POSITION=self.store(mesh.points * self.scale, target=gl.ARRAY_BUFFER),
            NORMAL=self.store(mesh.normals, target=gl.ARRAY_BUFFER),
            JOINTS_0=bones,
            WEIGHTS_0=weights,
        )
        colour = [(value / 255) ** SCREEN_GAMMA for value in person_colour(track.person)]
        surface = gl.PbrMetallicRoughness(baseColorFactor=[*colour, 1], metallicFactor=0, roughnessFactor=0.6)
        material = _append(self.gltf.materials, gl.Material(name=track.name, pbrMetallicRoughness=surface))
        primitive = gl.Primitive(attributes=attributes, indices=triangles, material=material)
        return _append(self.gltf.meshes, gl.Mesh(name=track.name, primitives=[primitive]))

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
        lens = gl.Perspective(aspectRatio=width / fx / (height / fy), yfov=yfov, znear=near, zfar=far)
        camera = _append(self.gltf.cameras, gl.Camera(name="Camera", type="perspective", perspective=lens))
        axes, shift = to_y_up(capture.world_to_camera[:, :3, :3]), capture.world_to_camera[:, :3, 3:]
        centres = interpolate(-(axes * shift).sum(1) * self.scale, capture.timestamps, times)
        turns = Rotation.from_matrix(axes.swapaxes(1, 2) * FLIP_CAMERA)
        pose = {"translation": centres, "rotation": _quaternions(interpolate_turns(turns, capture.timestamps, times))}
        first = {path: values[0].tolist() for path, values in pose.items()}
        node = self.add_root(gl.Node(name="Camera", camera=camera, **first))
        if (capture.world_to_camera != capture.world_to_camera[0]).any():
            self.animate(times, {(node, path): values for path, values in pose.items()})

    def save(self, path: Path) -> None:
        if self.animation.channels:
            self.gltf.animations = [self.animation]
        else:
            self.store(np.zeros(1))  # pygltflib always writes a buffer, and glTF allows no empty one
        self.gltf.buffers = [gl.Buffer(byteLength=len(self.blob))]
        self.gltf.set_binary_blob(self.blob)
        self.gltf.save_binary(path)


def _quaternions(turns: Rotation) -> np.ndarray:
    """Return (N, 4) quaternions, each with the sign nearest to the one before, so that players take the short way."""
    quaternions = turns.as_quat()
    flips = np.r_[0, np.cumsum((quaternions[1:] * quaternions[:-1]).sum(1) < 0)]
    return np.where(flips[:, None] % 2, -quaternions, quaternions)
