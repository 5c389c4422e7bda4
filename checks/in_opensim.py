"""OpenSim must load a folder's TRC files upright and to scale, and fit the given model with our marker set."""

import sys
from pathlib import Path

import numpy as np
import opensim
from truth import MARKER_LIMIT_MM, Truth, verdict

# The model's joints and proportions are not the capture's; a wrong axis or unit is off by far more than this.
FIT_LIMIT_MM = 50
# Bodies, their axes, and the two markers whose distance scales those. {side} is left or right, {s} its initial.
SCALING = (
    ("pelvis torso", "XY", "{side}_hip {side}_shoulder"),
    ("pelvis", "Z", "left_hip right_hip"),
    ("torso", "Z", "left_shoulder right_shoulder"),
    ("femur_{s}", "XYZ", "{side}_hip {side}_knee"),
    ("tibia_{s}", "XYZ", "{side}_knee {side}_ankle"),
    ("talus_{s} calcn_{s} toes_{s}", "XYZ", "{side}_heel {side}_big_toe"),
    ("humerus_{s}", "XYZ", "{side}_shoulder {side}_elbow"),
    ("ulna_{s} radius_{s} hand_{s}", "XYZ", "{side}_elbow {side}_wrist"),
)


def load(path):
    """Return marker names, (N,) seconds and (N, J, 3) metres with Z up, as OpenSim understands the file."""
    table = opensim.TimeSeriesTableVec3(str(path))
    metres = opensim.Units(table.getTableMetaDataAsString("Units")).convertTo(opensim.Units("m"))
    flat = table.flatten()  # must outlive the view of its matrix
    x, up, z = np.moveaxis(flat.getMatrix().to_numpy().reshape(table.getNumRows(), -1, 3) * metres, -1, 0)
    return list(table.getColumnLabels()), np.array(table.getIndependentColumn()), np.stack([x, -z, up], -1)


def scaled_model(model_path, folder, names, points):
    model = opensim.Model(str(model_path))
    model.updateMarkerSet(opensim.MarkerSet(str(folder / "opensim_markers.xml")))
    for coordinate in model.getCoordinateSet():
        if coordinate.getName().startswith("pelvis_"):
            coordinate.setDefaultClamped(False)
    state, factors, scales = model.initSystem(), {}, opensim.ScaleSet()
    for side in ("left", "right"):
        for bodies, axes, pair in SCALING:
            ends = pair.format(side=side).split()
            start, end = (model.getMarkerSet().get(name).getLocationInGround(state).to_numpy() for name in ends)
            seen = np.linalg.norm(points[:, names.index(ends[0])] - points[:, names.index(ends[1])], axis=1)
            ratio = np.median(seen) / np.linalg.norm(end - start)
            for body in bodies.format(s=side[0]).split():
                factors.setdefault(body, np.ones(3))[["XYZ".index(axis) for axis in axes]] = ratio
    for body, factor in factors.items():
        scale = opensim.Scale()
        scale.setSegmentName(body)
        scale.setScaleFactors(opensim.Vec3(*factor.tolist()))
        scales.cloneAndAppend(scale)
    model.scale(state, scales, True)
    return model


def fit_errors_mm(model, trc, times):
    """Run inverse kinematics, and return the root mean square marker error in each frame."""
    tool = opensim.InverseKinematicsTool()
    tool.setName(trc.stem)
    tool.setModel(model)
    tool.setMarkerDataFileName(str(trc))
    tool.setStartTime(times[0])
    tool.setEndTime(times[-1])
    tool.setResultsDir(str(trc.parent))
    tool.setOutputMotionFileName(str(trc.with_suffix(".mot")))
    tool.run()
    errors = opensim.TimeSeriesTable(str(trc.with_name(f"{trc.stem}_ik_marker_errors.sto")))
    return 1000 * errors.getDependentColumn("marker_error_RMS").to_numpy()


if __name__ == "__main__":
    folder, model_path = (Path(argument).resolve() for argument in sys.argv[1:])
    opensim.Logger.removeFileSink()
    opensim.Logger.setLevelString("error")
    truth, places, fits = Truth(folder), [], []
    for person in truth.people:
        trc = folder / f"person_{person}.trc"
        names, times, points = load(trc)
        places.append(truth.marker_errors_mm(person, names, times, points))
        errors = fit_errors_mm(scaled_model(model_path, folder, names, points), trc, times)
        fits.append(np.median(errors))
    verdict(
        [("OpenSim markers, mm", places, MARKER_LIMIT_MM), ("OpenSim median fit by person, mm", fits, FIT_LIMIT_MM)]
    )
