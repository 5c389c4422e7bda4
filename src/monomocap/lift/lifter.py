"""A trained network in an ONNX file, made to look the same whatever its joints and outputs."""

import json
from collections.abc import Collection
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from monomocap.core.body import ADULT_STATURE_M, STANDING, complete, stature
from monomocap.core.errors import InputError
from monomocap.core.files import check_file
from monomocap.core.inference import CPU, open_session
from monomocap.core.skeleton import BODY, FOOT_POINTS, LANDMARKS, LIMB_JOINTS, Skeleton
from monomocap.lift.filling import fill_missing

MODELS = {path.stem: path for path in sorted((Path(__file__).parent / "weights").glob("*.onnx"))}
NOTES_KEY = "monomocap"
# A joint that the network was not trained on is put where the average adult has it, which is good to this.
UNTRAINED_BOUND_M = 0.25
_PELVIS = LANDMARKS.index("pelvis")
_FLIP = np.array((-1, 1, 1), np.float32)

Arrays = dict[str, np.ndarray]


class Lifter:
    """Runs one of our ONNX files. A call uses one core, and calls from several threads run side by side."""

    def __init__(self, path: Path) -> None:
        try:
            self._session = open_session(path.read_bytes(), threads=1)
            self.notes = json.loads(self._session.get_modelmeta().custom_metadata_map[NOTES_KEY])
        except Exception as error:  # onnxruntime's errors share no narrower class
            raise InputError(f"{path}: not a lifter that `monomocap train` wrote") from error
        self.window: int = self.notes["window"]
        self.needs_every_joint: bool = self.notes["needs_every_joint"]
        # DirectML allows one run at a time.
        self._turn = nullcontext() if self._session.get_providers() == [CPU] else Lock()

    def __call__(self, rays: np.ndarray, times: np.ndarray, focal: np.ndarray) -> Arrays:
        """Lift (B, N, T, K, 3) `LANDMARKS` rays, and their mirror image, and average the two.

        A ray is x and y on the plane z = 1 and a score, or all 0. `times` is (B, T) seconds, and `focal` (B,) the
        focal length over half the image's longer side. Returns (B, N, T, ...) arrays named as `Lifted` names them.
        """
        rays = fill_missing(rays) if self.needs_every_joint else rays
        views = np.concatenate([rays, rays[..., LANDMARKS.mirror, :] * _FLIP])
        out = self._run(views, np.concatenate([times, times]), np.concatenate([focal, focal]))
        plain, mirror = (
            {name: values[half] for name, values in out.items()} for half in np.s_[: len(rays), len(rays) :]
        )
        mirror["shape"] = mirror["shape"][..., BODY.mirror, :] * _FLIP
        mirror["joint_bound"] = mirror["joint_bound"][..., BODY.mirror]
        if "up" in mirror:
            mirror["up"] = mirror["up"] * _FLIP
        if "contact" in mirror:
            mirror["contact"] = mirror["contact"][..., Skeleton(FOOT_POINTS).mirror]
        return {name: (plain[name] + mirror[name]) / 2 for name in plain}

    def _run(self, rays: np.ndarray, times: np.ndarray, focal: np.ndarray) -> Arrays:
        given = {"rays": rays[..., LANDMARKS.indices(self.notes["input_joints"]), :], "times": times, "focal": focal}
        feed = {node.name: np.ascontiguousarray(given[node.name], np.float32) for node in self._session.get_inputs()}
        names = [node.name for node in self._session.get_outputs()]
        with self._turn:
            out = dict(zip(names, self._session.run(None, feed), strict=True))
        points, table = out.pop("points"), self.notes["joint_bound_m"]
        if not table.keys() >= set(BODY.names):
            points = _whole_body(LANDMARKS.gather(points, self.notes["output_joints"]), table.keys())
            out = {}  # what else it says was learnt, if at all, from a part of the body
        if "stature" not in out:
            unknown_m = max(*table.values(), UNTRAINED_BOUND_M)
            out["stature"] = np.maximum(stature(points), 1e-3)
            bounds_m = np.array([max(table.get(name, unknown_m), 0.01) for name in BODY.names], np.float32)
            out["joint_bound"] = bounds_m / out["stature"][..., None]
            out["distance_bound"] = np.full_like(out["stature"], self.notes["distance_bound"])
        return out | {"shape": points / out["stature"][..., None, None]}


def _whole_body(points: np.ndarray, trained: Collection[str]) -> np.ndarray:
    """Turn (..., K, 3) `LANDMARKS` of which only some were trained into (..., J, 3) `BODY` joints."""
    if not set(trained) >= set(LIMB_JOINTS):
        # The data knew only the root, so an average adult stands there and faces the camera.
        standing = ADULT_STATURE_M * (STANDING - STANDING[_PELVIS])[:, [0, 2, 1]] * -1
        return points[..., [_PELVIS], :] + standing[: len(BODY)]
    known = np.isin(LANDMARKS.names, list(trained))[:, None]
    return complete(np.where(known, points, np.float32(np.nan)))[..., : len(BODY), :]


def open_lifter(model: str | Path) -> Lifter:
    """Open a shipped lifter by its name, or a file that `monomocap train` wrote."""
    path = MODELS.get(str(model), Path(model))
    if not path.exists():
        raise InputError(f"there is no model {str(model)!r}: give one of {', '.join(MODELS)}, or an ONNX file")
    check_file(path)
    return _open(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _open(path: Path, modified_ns: int) -> Lifter:
    """Loading takes longer than lifting a photograph, so a file is loaded again only once it has changed."""
    return Lifter(path)
