"""A run's history as a table and a picture."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from monomocap.core.files import replacing


def draw_curves(history: list[dict[str, float]], folder: Path) -> None:
    """Write `history.csv` and `curves.png`."""
    table = pd.DataFrame(history).set_index("step")
    with replacing(folder / "history.csv") as scratch:
        table.to_csv(scratch, float_format="%.5g")
    figure = Figure((13, 4), layout="constrained")
    held_out = table.columns.str.startswith("validation_")
    for axes, title, columns in zip(
        figure.subplots(1, 2), ("Losses", "Validation"), (~held_out, held_out), strict=True
    ):
        for name, values in table.loc[:, columns & (table > 0).any()].items():
            axes.plot(values, marker=".", label=str(name).removeprefix("validation_"))
        axes.set(title=title, xlabel="step", yscale="log")
        axes.grid(alpha=0.3, which="both")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    with replacing(folder / "curves.png") as scratch:
        figure.savefig(scratch)
