"""`monomocap train`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monomocap.cli import terminal
from monomocap.core import InputError


def train(
    recipe: Annotated[str, Argument(help="A TOML recipe, or the name of a shipped one, such as scene.")],
    data: Annotated[Path, Option(metavar="DIR", help="A folder of motion, or a data set.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default runs/<recipe>. A run in it is resumed.")] = None,
    start_from: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Fine-tune this lifter, by the recipe's short schedule.")
    ] = None,
    steps: Annotated[int | None, Option(min=1, metavar="N", help="In place of the recipe's.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="In place of the recipe's.")] = None,
) -> None:
    """Train or fine-tune a lifter, and write a file that `monomocap run --model` takes."""
    from monomocap.lift import MODELS
    from monomocap.training.data import open_sources
    from monomocap.training.loop import Run
    from monomocap.training.recipe import read_recipe

    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError(f"--learning-rate must be above 0, not {learning_rate}")
    folder = out or Path("runs") / Path(recipe).stem
    weights = None if start_from is None else MODELS.get(start_from, Path(start_from))
    chosen = read_recipe(recipe)
    given = {name: value for name, value in (("steps", steps), ("learning_rate", learning_rate)) if value}
    chosen = chosen.scheduled(**(chosen.fine_tuning if weights else {}) | given)
    run = Run(chosen, folder, open_sources(chosen, data), weights)
    terminal.out.print(f"Held out: {run.sources.held_out}")
    with terminal.progress_bars() as progress:
        run.train(progress)
    model = run.export()
    for row in run.history[: int(run.history[0]["step"] == 0)] + run.history[-1:]:
        errors = f"pose {row['validation_pose_mm']:.1f} mm, root {row['validation_root_mm']:.0f} mm"
        terminal.out.print(f"Validation errors at step {row['step']}: {errors}")
    terminal.out.print(f"Trained {model}; its curves are in {folder / 'curves.png'}")
