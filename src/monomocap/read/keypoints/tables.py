"""Keypoints in a CSV, long or wide or DeepLabCut's, read a block at a time."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from monomocap.core.errors import InputError
from monomocap.core.limits import check_limit
from monomocap.read.keypoints.columns import Columns, plain_columns
from monomocap.read.keypoints.deeplabcut import deeplabcut_columns
from monomocap.read.keypoints.detections import NOBODY, Detections, Facts, as_numbers, check_counts
from monomocap.read.keypoints.names import squashed

# Titles, notes and blank rows above the header take no more lines than this.
HEADER_LINES = 60
# Characters parsed at once, which is also the longest line.
BLOCK = 2_000_000
# A long table is rearranged in pieces of this many rows, to need little memory besides.
ROWS_AT_ONCE = 2**18
# A hundred people side by side, with faces and hands.
MOST_COLUMNS = 50_000
_SEPARATORS = ",;\t|"


def has_header(path: Path) -> bool:
    """Say whether a text file is a table of keypoints."""
    with _open(path) as file:
        return _header(file) is not None


def read_table(path: Path) -> Detections:
    """Read a table. Its rows may come in any order."""
    with _open(path) as file:
        if (header := _header(file)) is None:
            raise InputError(
                "has no header of keypoints: columns such as frame, joint, x and y, or left_hip_x and left_hip_y, "
                "or DeepLabCut's"
            )
        columns, separator = header
        labels: dict[str, dict[str, int]] = {role: {} for role in columns.roles}
        people, joints = (list(dict.fromkeys(names)) for names in zip(*columns.cells, strict=True))
        blocks = []
        for codes, values in _blocks(file, columns, separator, labels):
            blocks.append((codes, values))
            _check_block(codes, labels, len(people), len(joints))
    if not blocks:
        raise InputError("has a header but no rows")
    codes = {role: np.concatenate([block[role] for block, _ in blocks]) for role in columns.roles}
    values = np.concatenate([block for _, block in blocks])
    del blocks
    if len(videos := list(labels.get("video", ()))) > 1:
        raise InputError(f"holds several videos or cameras, such as {videos[0]} and {videos[1]}; keep one in a file")
    frame, frames, times = _frames(codes, labels, len(values))
    person = _people(codes, labels, len(values))
    if "joint" in codes:
        joints = list(labels["joint"])
        points, frame, person = _widened(values[:, 0], frame, person, codes["joint"], joints, frames)
    else:
        check_counts(joints=len(joints), rows=len(values) * len(people))
        points = np.full((len(values), len(people), len(joints), 3), np.nan, np.float32)
        slot, joint = np.array([(people.index(who), joints.index(what)) for who, what in columns.cells]).T
        points[:, slot, joint] = values
        points, frame = points.reshape(-1, len(joints), 3), np.repeat(frame, len(people))
        person = np.tile(np.arange(len(people)), len(values)) if len(people) > 1 else person
    times = times / 1000 if times is not None and columns.milliseconds else times
    return Detections(points, frame, frames, Facts(joints), person, times=times)


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _header(file: TextIO) -> tuple[Columns, str] | None:
    """Read up to the end of the header, and return its meaning and the separator."""
    rows: dict[str, list[list[str]]] = {separator: [] for separator in _SEPARATORS}
    room = BLOCK
    for _ in range(HEADER_LINES):
        line = file.readline(room)
        room -= len(line)
        for separator in filter(line.strip(_SEPARATORS + "\n ").count, _SEPARATORS):
            check_limit(line.count(separator) + 1, MOST_COLUMNS, "columns")
            try:
                rows[separator].append(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            except csv.Error:
                continue
            if columns := deeplabcut_columns(rows[separator]) or plain_columns(rows[separator][-1]):
                people, joints = (len(set(names)) for names in zip(*columns.cells, strict=True))
                check_counts(people=people, joints=joints)
                return columns, separator
    return None


def _blocks(
    file: TextIO, columns: Columns, separator: str, labels: dict[str, dict[str, int]]
) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Yield each role's (N,) indices into `labels`, which grow, and (N, cells, 3) values."""
    import pandas as pd  # slow to import, and no other keypoints need it

    wanted = sorted({column for cell in columns.cells.values() for column in cell if column is not None})
    # Where no score is given, a last column of ones stands in.
    order = np.searchsorted(
        wanted, [[columns.count if at is None else at for at in cell] for cell in columns.cells.values()]
    )
    while text := file.read(BLOCK) + file.readline(BLOCK):
        # Between other separators, a comma can only be a decimal one.
        text = text if separator == "," else text.replace(",", ".")
        try:
            # A first line of empty cells fixes their number, with one to spare for a separator at the end of a row.
            table = pd.read_csv(
                io.StringIO(f'""{separator * columns.count}\n{text}'),
                sep=separator,
                header=None,
                dtype=dict.fromkeys(columns.roles.values(), "category"),
                skipinitialspace=True,
                low_memory=False,
            )[1:]
        except pd.errors.ParserError as error:
            raise InputError("a row has more cells than the header, or a quotation mark that is not closed") from error
        if table[columns.count].notna().any():
            raise InputError("a row has more cells than the header")
        # Where only its place says which frame a row is, an empty one is a frame with nobody in it.
        table = table.dropna(how="all") if columns.roles else table
        numbers = table[wanted].copy()
        for column in numbers.select_dtypes(exclude="number"):
            cells = numbers[column].astype("string").str.replace(",", ".")
            numbers[column] = pd.to_numeric(cells, errors="coerce").astype(float)
            if len(wrong := cells[numbers[column].isna() & cells.notna()]):
                raise InputError(f"column {column + 1} holds {wrong.iloc[0][:40]!r}, which is not a number")
        codes = {}
        for role, column in columns.roles.items():
            cells, known = table[column].cat.remove_unused_categories().cat, labels[role]
            names = [str(name).strip() for name in cells.categories] + [""] * bool((cells.codes < 0).any())
            names = [squashed(name.removesuffix(".0")) for name in names] if role == "joint" else names
            codes[role] = np.array([known.setdefault(name, len(known)) for name in names], np.int32)[cells.codes]
        if len(table):
            yield codes, np.c_[as_numbers(numbers), np.ones(len(table), np.float32)][:, order]


def _check_block(codes: dict[str, np.ndarray], labels: dict[str, dict[str, int]], people: int, joints: int) -> None:
    """Refuse a table as soon as one block of it is past a limit."""
    check_counts(joints=len(labels.get("joint", ())))
    if (when := codes.get("frame", codes.get("time"))) is not None:
        rows = when.astype(np.int64) * len(labels["joint"]) + codes["joint"] if "joint" in codes else when
        check_counts(int(when.max()) + 1, int(np.unique(rows, return_counts=True)[1].max()) * people)


def _frames(
    codes: dict[str, np.ndarray], labels: dict[str, dict[str, int]], rows: int
) -> tuple[np.ndarray, list[str] | range, np.ndarray | None]:
    """Return each row's frame, the frames' labels, and their times if the table has any."""
    for role in ("frame", "time", "joint"):
        if "" in labels.get(role, ()):
            raise InputError(f"a row has no {role}")
    if "time" not in codes:
        if "frame" in codes:
            return codes["frame"], list(labels["frame"]), None
        if "joint" in codes or 1 < len(labels.get("person", ())) < rows:
            raise InputError("needs a column called frame or time")
        return np.arange(rows), range(rows), None
    try:
        seconds = np.array(list(labels["time"]), float)
    except ValueError as error:
        if "frame" in codes:
            return codes["frame"], list(labels["frame"]), None
        raise InputError(f"its times must be seconds, or it needs a column called frame ({error})") from error
    if not np.isfinite(seconds).all():
        raise InputError("its times must be finite")
    if "frame" in codes:
        times = np.full(len(labels["frame"]), np.inf)
        np.minimum.at(times, codes["frame"], seconds[codes["time"]])
        return codes["frame"], list(labels["frame"]), times
    times, frame = np.unique(seconds, return_inverse=True)
    return frame[codes["time"]], range(len(times)), times


def _people(codes: dict[str, np.ndarray], labels: dict[str, dict[str, int]], rows: int) -> np.ndarray:
    """Return each row's identity, numbered so that the order of rows changes nothing."""
    if "person" not in codes:
        return np.full(rows, NOBODY, np.int32)
    names = np.array(list(labels["person"]))
    return np.where(np.isin(names, ["", "-1", "-1.0"]), NOBODY, names.argsort().argsort())[codes["person"]]


def _widened(
    values: np.ndarray,
    frame: np.ndarray,
    person: np.ndarray,
    joint: np.ndarray,
    joints: list[str],
    frames: list[str] | range,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gather the (N, 3) rows of a long table into (R, K, 3) points, with each one's frame and person."""
    span = int(person.max()) + 2
    key = frame.astype(np.int64) * span + person + 1
    keys = np.unique(key)
    if len(keys) == len(key) and len(joints) > 1 and span > 1:
        # Nobody has two joints, so that column numbers the rows or the joints.
        return _widened(values, frame, np.full_like(person, NOBODY), joint, joints, frames)
    check_counts(joints=len(joints), rows=len(keys))
    points = np.full((len(keys), len(joints), 3), np.nan, np.float32)
    parts = [slice(start, start + ROWS_AT_ONCE) for start in range(0, len(key), ROWS_AT_ONCE)]
    for part in parts:
        points[np.searchsorted(keys, key[part]), joint[part]] = values[part]
    for part in parts:
        lost = (points[np.searchsorted(keys, key[part]), joint[part]] != values[part]) & ~np.isnan(values[part])
        if lost.any():
            row = part.start + lost.any(1).argmax()
            where = f"{joints[joint[row]]:.60} twice in frame {frames[frame[row]]!s:.60}"
            raise InputError(f"has {where}; a column called person must tell people apart")
    return points, keys // span, keys % span - 1
