"""`monomocap train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monomocap.cli import terminal


def train(
    recipe: Annotated[str, Argument(help="A TOML recipe, or the name of a shipped one, such as scene.")],
    data: Annotated[Path, Option(metavar="DIR", help="A folder of motion, or a data set.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default runs/<recipe>. A run in it is resumed.")] = None,
    start_from: Annotated[str | None, Option(metavar="NAME|FILE", help="Begin with a lifter's weights.")] = None,
) -> None:
    """Train a lifter, and write a file that `monomocap run --model` takes."""
    from monomocap.lift import MODELS
    from monomocap.training import loop
    from monomocap.training.recipe import read_recipe

    folder = out or Path("runs") / Path(recipe).stem
    weights = None if start_from is None else MODELS.get(start_from, Path(start_from))
    with terminal.progress_bars() as progress:
        model = loop.train(read_recipe(recipe), data, folder, weights, progress)
    terminal.out.print(f"Trained {model}; its losses and validation errors are in {folder / 'curves.png'}")
