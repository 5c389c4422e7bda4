"""Scoring one method on one data set, from its folder to the figures."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from monomocap.core import BODY, Camera, CameraPath, InputError, Keypoints, Progress, silent
from monomocap.core.skeleton import LIMB_JOINTS
from monomocap.evaluation.datasets import find_dataset
from monomocap.evaluation.detections import open_detections
from monomocap.evaluation.predictions import Predictions, read_predictions
from monomocap.evaluation.recording import Recording
from monomocap.evaluation.scoring import Figures, compare, tabulate
from monomocap.lift import lift, open_lifter
from monomocap.options import Solving
from monomocap.pipeline import observe, reconstruct


@dataclass(frozen=True)
class Trial:
    """What is scored, and how. The fields are the options of `monomocap evaluate`."""

    dataset: str
    folder: Path
    model: str | Path = "scene"
    raw: bool = False
    keypoints: Path | None = None
    skeleton: str | None = None
    predictions: Path | None = None
    training: bool = False
    cameras: tuple[int, ...] = ()
    universal: bool = False
    matched_only: bool = False


@dataclass(frozen=True)
class Report:
    """Each table has the figures of every sequence, action or activity, and then `overall`."""

    recordings: int
    as_predicted: dict[str, Figures]
    with_true_bones: dict[str, Figures] | None
    """Only where the official protocol gives predictions the truth's bone lengths."""


def evaluate(trial: Trial, progress: Progress = silent) -> Report:
    """Score our lifter, or another method's predictions, on every recording that the folder holds."""
    dataset = find_dataset(trial.dataset)
    protocol = dataset.protocol
    if trial.predictions is None:
        open_lifter(trial.model)
    see = _labels if trial.keypoints is None else open_detections(dataset, trial.keypoints, trial.skeleton)
    plain, rescaled = defaultdict(list), defaultdict(list)
    for done, recording in enumerate(dataset.recordings(trial.folder, trial.training, trial.cameras), 1):
        if trial.universal:
            if recording.universal is None:
                raise InputError(f"{dataset.title} has no universal skeletons; leave out --universal")
            recording = replace(recording, points=recording.universal)
        if trial.predictions is None:
            predictions = predict(see(recording), recording.camera, trial.model, trial.raw)
        else:
            predictions = read_predictions(trial.predictions, recording)
        plain[recording.group].append(compare(recording, predictions, protocol))
        if protocol.true_bones is not None:
            rescaled[recording.group].append(compare(recording, predictions, protocol, true_bones=True))
        progress("Recordings", done, None)
    with_true_bones = tabulate(rescaled, protocol.pooled, trial.matched_only) if rescaled else None
    return Report(done, tabulate(plain, protocol.pooled, trial.matched_only), with_true_bones)


def predict(keypoints: Keypoints, camera: Camera, model: str | Path, raw: bool = False) -> Predictions:
    """Run the whole pipeline, or if `raw` only the tracker and the network."""
    tracked = observe(keypoints)
    if raw:
        lifted = lift(tracked, CameraPath.still(camera, len(tracked.timestamps)), open_lifter(model))
        points, doubt_m = lifted.points, lifted.joint_bound.mean(1) * lifted.stature
    else:
        capture = reconstruct(tracked, Solving(camera, model=model))
        points, doubt_m = capture.points_camera(), capture.joint_uncertainty.mean(1)
    predictions = Predictions(points, tracked.frame, BODY.names, -doubt_m)
    # People are matched by the 2D that they were lifted from, as in the papers; those who were hidden have none.
    given = BODY.gather(tracked.keypoints, tracked.joint_names)[..., :2]
    seen = np.isfinite(given[:, BODY.indices(LIMB_JOINTS)]).any((1, 2), keepdims=True)
    return replace(predictions, pixels=np.where(seen, given, predictions.image_points(camera)))


def _labels(recording: Recording) -> Keypoints:
    if recording.boxes is not None:
        raise InputError("this data set labels no 2D joints; give a detector's with --keypoints")
    return recording.labels()
