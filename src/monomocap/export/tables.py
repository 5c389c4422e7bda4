"""CSV and JSON: the capture's own frames, in metres, with nothing resampled."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from monomocap.core import BODY, Capture
from monomocap.core.archives import FORMAT_VERSION
from monomocap.core.files import replacing
from monomocap.core.rows import groups
from monomocap.export.measure import distances, measurements
from monomocap.export.options import Options
from monomocap.export.text import as_json, cells, joined, rounded

if TYPE_CHECKING:
    import pandas as pd  # slow to import, and JSON does without it

# A tenth of a millimetre is far below the error of any position.
DECIMALS = 4
# Microseconds keep apart the frames of the fastest cameras.
TIME_DECIMALS = 6
# Lines turned into text at once, which bounds the memory that a long capture or a crowd needs.
BATCH_LINES = 100_000
# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@")


def _text_cell(name: str) -> bytes:
    """Quote a name where CSV needs it, and mark one that a spreadsheet would run, so that it stays text."""
    csv.writer(line := io.StringIO()).writerow([f"'{name}" if name.lstrip().startswith(FORMULA_STARTS) else name])
    return line.getvalue().removesuffix("\r\n").encode(errors="replace")


def _batches(capture: Capture, lines_a_row: int) -> Iterator[Capture]:
    """Yield whole frames in order of time and person; always at least one batch, so that a header is written."""
    order, step = np.lexsort((capture.person, capture.frame)), max(BATCH_LINES // max(lines_a_row, 1), 1)
    frame = capture.frame[order]
    for rows in np.split(order, np.unique(np.searchsorted(frame, frame[step::step]))):
        yield capture[rows]


def _columns(table: "pd.DataFrame") -> Iterator[list[bytes]]:
    """Yield the cells of each column. Columns of decimals that stand together come as one, which is quicker."""
    for kind, group in groupby(table, lambda name: table[name].dtype.kind):
        names = list(group)
        if kind == "f":
            values = [rounded(table[n].to_numpy(), TIME_DECIMALS if n.endswith("time_s") else DECIMALS) for n in names]
            yield cells(np.stack(values, 1))
        elif kind == "i":
            yield cells(table[names].to_numpy())
        elif kind == "b":
            yield from (cells(table[name].to_numpy()) for name in names)
        else:
            for words in (table[name].cat for name in names):
                yield np.array([_text_cell(word) for word in words.categories], object)[words.codes].tolist()


def _write(path: Path, tables: Iterable["pd.DataFrame"]) -> Path:
    with replacing(path) as scratch, scratch.open("wb") as file:
        for index, table in enumerate(tables):
            if not index:
                file.write(",".join(table).encode() + b"\r\n")
            for start in range(0, len(table), BATCH_LINES):
                file.write(joined(list(_columns(table[start : start + BATCH_LINES])), b",", b"\r\n"))
    return path


def write_csv(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `joints.csv`, with one row per frame, person and joint."""
    return [_write(folder / "joints.csv", map(Capture.to_dataframe, _batches(capture, len(capture.joint_names))))]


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
    most_people = int(np.bincount(capture.frame).max(initial=0))
    return [
        _write(folder / "measurements.csv", [table.sort_values(["frame", "person"])]),
        _write(folder / "distances.csv", map(distances, _batches(capture, most_people // 2))),
        _write(folder / "people.csv", [people]),
    ]


def write_json(capture: Capture, folder: Path, options: Options) -> list[Path]:
    """Write `capture.json`: the arrays of `capture.npz`, grouped by person."""
    head = {
        "format_version": FORMAT_VERSION,
        "units": {"length": "m", "time": "s"},
        "axes": "right-handed, Z up, floor at 0",
        "metadata": capture.metadata,
        "joint_names": capture.joint_names,
        "bones": [edge for edge in BODY.edges if set(edge) <= set(capture.joint_names)],
        "image_size": capture.image_size,
    }
    by_frame = {name: getattr(capture, name) for name in ("shot", "distortion", "intrinsics", "world_to_camera")}
    arrays = {"timestamps": rounded(capture.timestamps, TIME_DECIMALS)} | by_frame
    path = folder / "capture.json"
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(json.dumps(head, separators=(",", ":")).encode().removesuffix(b"}") + b",")
        file.write(as_json({name: np.ascontiguousarray(values) for name, values in arrays.items()})[1:-1])
        # People are written one by one, so that the text of an hour is never in memory at once.
        file.write(b',"people":[')
        for index, (person, rows) in enumerate(groups(capture.person, capture.frame)):
            record = {
                "person": person,
                "height": rounded(capture.height[rows[:1]], DECIMALS)[0],
                "frame": capture.frame[rows],
                "positions": rounded(capture.positions[rows], DECIMALS),
                "observed": np.ascontiguousarray(capture.observed[rows]),
                "joint_uncertainty": rounded(capture.joint_uncertainty[rows], DECIMALS),
                "distance_uncertainty": rounded(capture.distance_uncertainty[rows], DECIMALS),
            }
            if capture.contact is not None:
                record["contact"] = np.ascontiguousarray(capture.contact[rows])
            file.writelines([b",\n" if index else b"\n", as_json(record)])
        file.write(b"]}\n")
    return [path]
