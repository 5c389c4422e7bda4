"""CSV: the capture's own frames, in metres, with nothing resampled."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from monomocap.core import Capture
from monomocap.core.files import replacing
from monomocap.export.measure import distances, measurements
from monomocap.export.options import Options
from monomocap.export.text import DECIMALS, TIME_DECIMALS, cells, joined, rounded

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


def _columns(table: pd.DataFrame) -> Iterator[list[bytes]]:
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


def _write(path: Path, tables: Iterable[pd.DataFrame]) -> Path:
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
