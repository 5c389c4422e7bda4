"""`monomocap evaluate`."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich import box
from rich.table import Table
from typer import Argument, Option

from monomocap.cli import parsing, terminal
from monomocap.core import InputError
from monomocap.core.files import replacing

if TYPE_CHECKING:
    from monomocap.evaluation.report import Report, Trial

_TABLES = {
    "errors in mm": {
        "poses": "poses",
        "mpjpe_mm": "MPJPE",
        "p_mpjpe_mm": "P-\nMPJPE",
        "abs_mpjpe_mm": "Abs-\nMPJPE",
        "mrpe_mm": "MRPE",
        "mpjve_mm": "MPJVE\nrel",
        "abs_mpjve_mm": "MPJVE\nabs",
    },
    "shares in %": {
        "found_pct": "found",
        "pck_pct": "PCK\nrel",
        "occluded_pck_pct": "PCK\noccl.",
        "abs_pck_pct": "PCK\nabs",
        "auc_pct": "AUC",
        "ap_pct": "AP",
        "alp_0.5m_pct": "ALP\n0.5 m",
        "alp_1m_pct": "ALP\n1 m",
        "alp_2m_pct": "ALP\n2 m",
    },
}
"""The heading of each figure. Two tables fit a terminal where one would not."""


def evaluate(
    dataset: Annotated[
        str, Argument(help="motion (your own files), mupots, mpi-inf-3dhp, panoptic, human36m or kitti.")
    ],
    data: Annotated[Path, Option(metavar="DIR", help="A folder of motion, or a data set in its owners' layout.")],
    model: Annotated[
        str | None, Option(metavar="NAME|FILE", help="scene (default), potr3d, radial, or your own.")
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Score the network alone, without the solve.")] = False,
    keypoints: Annotated[Path | None, Option(metavar="PATH", help="A detector's 2D, in place of the labels.")] = None,
    skeleton: Annotated[str | None, Option(metavar="NAME", help="The detector's joint order, such as body25.")] = None,
    predictions: Annotated[Path | None, Option(metavar="DIR", help="Score another method's 3D poses.")] = None,
    training: Annotated[bool, Option("--training", help="Score the training part, not the test part.")] = False,
    cameras: Annotated[str | None, Option(metavar="6,13", help="Other cameras than the protocol's.")] = None,
    universal: Annotated[bool, Option("--universal", help="Compare with univ_annot3, not annot3.")] = False,
    matched_only: Annotated[bool, Option("--matched-only", help="Leave out the people who were missed.")] = False,
    json_file: Annotated[Path | None, Option("--json", metavar="FILE", help="Also write the figures here.")] = None,
) -> None:
    """Score a lifter on your own motion or a public data set, or another method's predictions on the latter."""
    from monomocap.evaluation import report

    if predictions is not None and (model or raw or keypoints):
        raise InputError("--predictions are scored as they are; leave out --model, --raw and --keypoints")
    if json_file is not None and json_file.is_dir():
        raise InputError(f"{json_file}: is a folder; --json takes a file's name")
    chosen = () if cameras is None else parsing.people("--cameras", cameras)
    trial = report.Trial(
        dataset,
        data,
        model or "scene",
        raw,
        keypoints,
        skeleton,
        predictions,
        training,
        chosen,
        universal,
        matched_only,
    )
    with terminal.progress_bars() as progress:
        result = report.evaluate(trial, progress)
    _print(trial, result)
    if json_file is not None:
        options = asdict(trial) | ({"model": None} if predictions else {})
        # JSON has no NaN: a figure that the data cannot give is null.
        document = json.loads(
            json.dumps({"options": options} | asdict(result), default=str), parse_constant=lambda _: None
        )
        with replacing(json_file) as scratch:
            scratch.write_text(json.dumps(document, indent=2) + "\n", "utf-8")


def _print(trial: "Trial", result: "Report") -> None:
    from monomocap.evaluation.datasets import find_dataset

    dataset = find_dataset(trial.dataset)
    for version, lines in (("As predicted", result.as_predicted), ("With true bone lengths", result.with_true_bones)):
        if lines is None:
            continue
        for unit, headings in _TABLES.items():
            terminal.out.print(f"{version}: {unit}", style="bold")
            terminal.out.print(_table(lines, headings))
    whole = None if trial.training or trial.cameras else dataset.test_recordings
    part = f" of the test set's {whole}" if whole and result.recordings < whole else ""
    terminal.out.print(f"{dataset.title}, recordings scored: {result.recordings}{part}")


def _table(lines: dict[str, dict[str, float]], headings: dict[str, str]) -> Table:
    shown = [name for name in headings if math.isfinite(lines["overall"].get(name, math.nan))]
    table = Table("", box=box.SIMPLE, collapse_padding=True, pad_edge=False)
    for name in shown:
        table.add_column(headings[name], justify="right")
    for line, figures in lines.items():
        cells = (f"{figures[name]:.{0 if name == 'poses' else 1}f}".replace("nan", "-") for name in shown)
        table.add_row(line, *cells, style="bold" if line == "overall" else None)
    return table
