"""CSV and JSON: the capture's own frames, in metres, with nothing resampled."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from monomocap.core import BODY, Capture
from monomocap.core.archives import FORMAT_VERSION
from monomocap.core.files import replacing
from monomocap.core.rows import groups
from monomocap.export.measure import distances, measurements
from monomocap.export.options import Options

# A tenth of a millimetre is far below the error of any position.
DECIMALS = 4
# Microseconds keep apart the frames of the fastest cameras.
TIME_DECIMALS = 6
# Rows turned into text at once, which bounds the memory that a long capture needs.
BATCH_ROWS = 20_000
# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(name: str) -> str:
    """Mark a name that a spreadsheet would run, so that it stays text."""
    return f"'{name}" if name.lstrip().startswith(FORMULA_STARTS) else name


def _batches(capture: Capture) -> Iterator[Capture]:
    """Yield whole frames in order of time and person; always at least one batch, so that a header is written."""
    order = np.lexsort((capture.person, capture.frame))
    frame = capture.frame[order]
    for rows in np.split(order, np.searchsorted(frame, frame[BATCH_ROWS::BATCH_ROWS])):
        yield capture[rows]


def _write(path: Path, tables: Iterable[pd.DataFrame]) -> Path:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for index, table in enumerate(tables):
            rounded = table.round({name: TIME_DECIMALS if name.endswith("time_s") else DECIMALS for name in table})
            # With this line ending, which is RFC 4180's, a carriage return inside a name gets quoted too.
            rounded.to_csv(file, header=index == 0, index=False, lineterminator="\r\n")
    return path


def write_csv(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `joints.csv`, with one row per frame, person and joint."""
    tables = (batch.to_dataframe() for batch in _batches(capture))
    return [_write(folder / "joints.csv", (table.assign(joint=table["joint"].map(as_text)) for table in tables))]


def write_measurements(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `measurements.csv` by frame and person, `distances.csv` by frame and pair, and `people.csv` by person."""
    table = measurements(capture)
    people = (
        table.assign(height_m=capture.height)
        .groupby(["person", "shot"], as_index=False)
        .agg(
            height_m=("height_m", "first"),
            first_time_s=("time_s", "min"),
            last_time_s=("time_s", "max"),
            frames=("frame", "size"),
            distance_covered_m=("distance_covered_m", "max"),
            mean_speed_m_s=("speed_m_s", "mean"),
            top_speed_m_s=("speed_m_s", "max"),
        )
    )
    return [
        _write(folder / "measurements.csv", [table.sort_values(["frame", "person"])]),
        _write(folder / "distances.csv", map(distances, _batches(capture))),
        _write(folder / "people.csv", [people]),
    ]


def _numbers(values: np.ndarray, decimals: int = DECIMALS) -> list:
    """Return nested lists, with null for what JSON has no number for."""
    rounded = values.astype(float).round(decimals)
    return np.where(np.isfinite(rounded), rounded.astype(object), np.array(None)).tolist()


def write_json(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `capture.json`: the arrays of `capture.npz`, grouped by person."""
    head = {
        "format_version": FORMAT_VERSION,
        "units": {"length": "m", "time": "s"},
        "axes": "right-handed, Z up, floor at 0",
        "metadata": capture.metadata,
        "joint_names": capture.joint_names,
        "bones": [edge for edge in BODY.edges if set(edge) <= set(capture.joint_names)],
        "timestamps": _numbers(capture.timestamps, TIME_DECIMALS),
        "shot": capture.shot.tolist(),
        "image_size": capture.image_size,
        "distortion": capture.distortion.tolist(),
        "intrinsics": capture.intrinsics.tolist(),
        "world_to_camera": capture.world_to_camera.tolist(),
    }
    encode = json.JSONEncoder(separators=(",", ":")).encode
    path = folder / "capture.json"
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        # People are written one by one: as Python lists, an hour of them would not fit in memory.
        file.write(encode(head).removesuffix("}") + ',"people":[')
        for index, (person, rows) in enumerate(groups(capture.person, capture.frame)):
            record = {
                "person": person,
                "height": _numbers(capture.height[rows[:1]])[0],
                "frame": capture.frame[rows].tolist(),
                "positions": _numbers(capture.positions[rows]),
                "observed": capture.observed[rows].tolist(),
                "joint_uncertainty": _numbers(capture.joint_uncertainty[rows]),
                "distance_uncertainty": _numbers(capture.distance_uncertainty[rows]),
            }
            if capture.contact is not None:
                record["contact"] = capture.contact[rows].tolist()
            file.write(("," if index else "") + "\n" + encode(record))
        file.write("]}\n")
    return [path]
