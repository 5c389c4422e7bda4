"""What OpenSim needs beside a TRC file: our joints as markers, and the settings of its Scale and IK tools.

The bodies are those of the full-body model of Rajagopal et al. (2016).
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from monomocap.core.files import replacing
from monomocap.core.skeleton import SIDES
from monomocap.export import opensim_fit

MARKER_SET = "opensim_markers.xml"
# In both tables {side} is left or right, and {s} its initial.
# A joint, its body, and its place there in metres. Limb joints are joint centres, which are those bodies' origins.
# The spine rides on the pelvis because two hips alone leave its tilt open.
PLACES = (
    ("spine", "pelvis", "-0.1 0.19 0"),
    ("neck", "torso", "0 0.39 0"),
    ("{side}_shoulder", "humerus_{s}", "0 0 0"),
    ("{side}_elbow", "ulna_{s}", "0 0 0"),
    ("{side}_wrist", "hand_{s}", "0 0 0"),
    ("{side}_hip", "femur_{s}", "0 0 0"),
    ("{side}_knee", "tibia_{s}", "0 0 0"),
    ("{side}_ankle", "talus_{s}", "0 0 0"),
    ("{side}_heel", "calcn_{s}", "0 -0.01 0"),
    ("{side}_big_toe", "calcn_{s}", "0.22 -0.01 0"),
)
# A measurement, the pairs of markers whose distance it is, and the bodies and axes that it scales.
SCALING = (
    ("trunk", "left_hip left_shoulder,right_hip right_shoulder", "pelvis torso", "X Y"),
    ("hips", "left_hip right_hip", "pelvis", "Z"),
    ("shoulders", "left_shoulder right_shoulder", "torso", "Z"),
    ("{side}_thigh", "{side}_hip {side}_knee", "femur_{s} patella_{s}", "X Y Z"),
    ("{side}_shank", "{side}_knee {side}_ankle", "tibia_{s}", "X Y Z"),
    ("{side}_foot", "{side}_heel {side}_big_toe", "talus_{s} calcn_{s} toes_{s}", "X Y Z"),
    ("{side}_upper_arm", "{side}_shoulder {side}_elbow", "humerus_{s}", "X Y Z"),
    ("{side}_forearm", "{side}_elbow {side}_wrist", "ulna_{s} radius_{s} hand_{s}", "X Y Z"),
)


def _both_sides(table: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    rows = (tuple(cell.format(side=side, s=side[0]) for cell in row) for row in table for side in SIDES)
    return list(dict.fromkeys(rows))


MARKERS = [name for name, _, _ in _both_sides(PLACES)]


def _element(tag: str, *children: str, name: str = "", **properties: str) -> str:
    """Nothing is escaped, since no text comes from the user."""
    inside = [*(f"<{key}>{value}</{key}>" for key, value in properties.items()), *children]
    return "\n".join([f'<{tag} name="{name}">' if name else f"<{tag}>", *inside, f"</{tag}>"])


def _set(tag: str, members: Iterable[str]) -> str:
    return _element(tag, _element("objects", *members))


def _write(path: Path, element: str) -> Path:
    with replacing(path) as scratch:
        scratch.write_text(f'<?xml version="1.0"?>\n<OpenSimDocument Version="40000">\n{element}\n</OpenSimDocument>\n')
    return path


def write_shared(folder: Path) -> list[Path]:
    """Write the markers that everyone's setups use, and the script that runs those."""
    markers = (
        _element("Marker", name=name, socket_parent_frame=f"/bodyset/{body}", location=place)
        for name, body, place in _both_sides(PLACES)
    )
    script = Path(opensim_fit.__file__)
    with replacing(folder / script.name) as scratch:
        scratch.write_bytes(script.read_bytes())
    return [_write(folder / MARKER_SET, _set("MarkerSet", markers)), folder / script.name]


@cache
def _measurements() -> str:
    measurements = (
        _element(
            "Measurement",
            _set("MarkerPairSet", (_element("MarkerPair", markers=pair) for pair in pairs.split(","))),
            _set("BodyScaleSet", (_element("BodyScale", name=body, axes=axes) for body in bodies.split())),
            name=name,
            apply="true",
        )
        for name, pairs, bodies, axes in _both_sides(SCALING)
    )
    return _set("MeasurementSet", measurements)


@cache
def _tasks() -> str:
    return _set("IKTaskSet", (_element("IKMarkerTask", name=name, apply="true", weight="1") for name in MARKERS))


def write_setups(trc: Path, first_s: float, last_s: float) -> list[Path]:
    """Write the setups that scale a model to the person in a TRC file, and that fit the scaled model to each frame."""
    person, trial = trc.stem, {"marker_file": trc.name, "time_range": f"{first_s} {last_s}"}
    scale = _element(
        "ScaleTool",
        _element("GenericModelMaker", model_file=opensim_fit.MODEL, marker_set_file=MARKER_SET),
        # Bones keep their length, so the motion itself serves as the static trial.
        _element(
            "ModelScaler", _measurements(), scaling_order="measurements", output_model_file=f"{person}.osim", **trial
        ),
        # Joint centres belong where the model has them.
        _element("MarkerPlacer", apply="false"),
        name=person,
    )
    files = {"model_file": f"{person}.osim", "output_motion_file": f"{person}.mot", "results_directory": "."}
    fit = _element("InverseKinematicsTool", _tasks(), name=person, **files, **trial)
    return [_write(trc.with_name(f"{person}_scale.xml"), scale), _write(trc.with_name(f"{person}_ik.xml"), fit)]
