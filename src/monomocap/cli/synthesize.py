"""`monomocap synthesize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monomocap.cli import terminal
from monomocap.core import InputError


def synthesize(
    recipe: Annotated[str, Argument(help="A TOML recipe, or the name of a shipped one, such as potr3d-paper.")],
    data: Annotated[Path, Option(metavar="DIR", help="A folder of motion.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets a folder for each scene.")] = Path("out/scenes"),
    scenes: Annotated[int, Option(min=1, help="How many scenes.")] = 8,
    people: Annotated[int, Option(min=1, help="People in each scene.")] = 3,
    frames: Annotated[int, Option(min=1, help="Frames in each scene.")] = 81,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same scenes.")] = 0,
) -> None:
    """Compose scenes as a recipe says, and write their keypoints, camera and truth, and a picture of them."""
    from monomocap.synthesis.motion.clips import Motion
    from monomocap.synthesis.motion.folder import read_motion
    from monomocap.training.recipe import read_recipe
    from monomocap.training.scene_files import write_scenes

    chosen = read_recipe(recipe)
    if not chosen.data.is_motion:
        raise InputError(f"scenes are written from motion files only, but the recipe names {chosen.data.dataset}")
    motion = Motion(read_motion(data, chosen.data.amc_fps))
    with terminal.progress_bars() as progress:
        picture = write_scenes(motion, chosen.scenes, out, (scenes, people, frames), seed, progress)
    terminal.out.print(f"Wrote the scenes to {out}; see {picture}")
