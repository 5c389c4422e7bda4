"""Both papers' ablations, with small networks and composed scenes. It prints the tables of docs/ablations.md.

    python benchmarks/ablations.py ../shared/mocap

Run it again to resume: finished trainings are only scored. Every test scene is of subjects that no run was trained on.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from monomocap.cli.terminal import progress_bars
from monomocap.evaluation import metrics
from monomocap.synthesis.motion.clips import Motion
from monomocap.synthesis.motion.folder import read_motion
from monomocap.synthesis.motion.held_out import split_motion
from monomocap.synthesis.scenes.compose import compose
from monomocap.synthesis.scenes.options import SceneOptions
from monomocap.training.data import Sources, to_tensors
from monomocap.training.loop import Run
from monomocap.training.recipe import Recipe

STEPS = 600
FRAMES = 8
POTR3D = {"centre": True, "width": 32, "layers": 2, "heads": 1, "window": FRAMES, "dropout": 0, "drop_path": 0}
POTR3D_BATCH = (12, 2, FRAMES)
# Every run takes the same steps, and sees its scenes so many times over.
REPEATS = (30, 6, 1)

PT = {"rotation_deg": 0, "ground_shift_m": [0], "ground_tilt_deg": [0]}
PT_PR = {"ground_shift_m": [0], "ground_tilt_deg": [0]}
AUGMENTATIONS = {"PT": PT, "PT+PR": PT_PR, "PT+PR+GPT": {"ground_tilt_deg": [0]}, "PT+PR+GPT+GPR": {}}
FAMILIAR, UNSEEN = "familiar cameras", "unseen cameras"
CAMERAS = {FAMILIAR: PT_PR, UNSEEN: PT_PR | {"camera_height_m": (2.5, 4)}}
TEST_SHAPE = (600, 2, FRAMES)

# A quarter of the paper's widths.
RADIAL = {"centre": True, "root_width": 48, "relative_width": 272, "dropout": 0, "correction_dropout": 0}
RADIAL_BATCH = (128, 2, 1)
NO_RC, NO_F, NO_C = {"symmetry_weight": 0, "direction_weight": 0}, {"feature_weight": 0}, {"correction_width": 0}
PARTS = {
    "B": NO_RC | NO_F | NO_C,
    "+RC": NO_F | NO_C,
    "+F": NO_RC | NO_C,
    "+RC+F": NO_C,
} | {f"+RC+F+C {width}": {"correction_width": width} for width in (128, 256, 512)}

# With fewer joints than this, a few wild distances would decide every mean.
LEAST_JOINTS = 6


class Study:
    """The motion and the test scenes, which all runs share."""

    def __init__(self, corpus, out, steps):
        self.split = split_motion(read_motion(corpus))
        self.training, self.held_out = Motion(self.split.training), Motion(self.split.held_out)
        self.out, self.steps = out / f"{steps}-steps", steps
        self.tests = {
            name: compose(np.random.default_rng(0), self.held_out, SceneOptions(**options), TEST_SHAPE)
            for name, options in CAMERAS.items()
        }

    def train(self, name, seed, training, **tables):
        """Return the trained network."""
        schedule = {"steps": self.steps, "warmup_steps": 20, "cooldown_share": 0.7, "checkpoint_steps": STEPS}
        recipe = Recipe(training=training | schedule | {"seed": seed, "validation_batches": 1}, **tables)

        def source(motion, rng, shape):
            return compose(rng, motion, recipe.scenes, shape)

        sources = Sources(partial(source, self.training), partial(source, self.held_out), self.split.described, "")
        run = Run(recipe, self.out / recipe.lifter / name / f"seed-{seed}", sources)
        with progress_bars() as progress:
            run.train(lambda _, done, total: progress(name, done, total))
        return run.average

    @torch.no_grad()
    def score(self, network, cameras):
        batch = to_tensors(self.tests[cameras], network, next(network.parameters()).device)
        guess = network(batch["rays"], batch["times"], batch["focal"])["points"].cpu().numpy()
        shown = (batch["rays"][..., 2] == 1).sum(-1) >= LEAST_JOINTS
        truth = torch.where(shown[..., None, None], batch["points"], torch.nan).cpu().numpy()
        root = network.output_joints.index("pelvis")
        return {
            "MPJPE": 1000 * metrics.mpjpe(guess, truth, root),
            "P-MPJPE": 1000 * metrics.p_mpjpe(guess, truth),
            "MRPE": 1000 * metrics.mrpe(guess, truth, root),
            "MPJVE": 1000 * metrics.mpjve(guess, truth, root),
            "PCKrel": 100 * metrics.pck(guess, truth, root),
            "PCKabs": 100 * metrics.abs_pck(guess, truth),
        }


def augmentations(study, seed):
    training = {"batches": [POTR3D_BATCH], "learning_rate": 8e-3}
    for name, scenes in AUGMENTATIONS.items():
        for repeats in REPEATS:
            batches = max(study.steps // repeats, 1)
            data = {"distinct_batches": batches}
            network = study.train(
                f"{name} {batches}", seed, training, lifter="potr3d", network=POTR3D, scenes=scenes, data=data
            )
            for cameras in CAMERAS:
                row = {"table": f"POTR-3D, {cameras}", "run": f"{name}, {batches * POTR3D_BATCH[0]} scenes"}
                yield row | study.score(network, cameras)


def radial_parts(study, seed):
    training = {"batches": [RADIAL_BATCH], "optimizer": "adamw", "learning_rate": 3e-3, "weight_decay": 0}
    for name, parts in PARTS.items():
        network = study.train(name, seed, training, lifter="radial", network=RADIAL | parts, scenes=PT_PR)
        yield {"table": f"Radial distances, {FAMILIAR}", "run": name} | study.score(network, FAMILIAR)


def print_tables(results):
    """Print each run's mean over the seeds, and the standard error of a difference between two such means."""
    for title, table in results.groupby("table", sort=False):
        runs = table.drop(columns="table").groupby("run", sort=False)
        means = runs.mean()
        means.loc["noise of a difference"] = np.sqrt(2 * (runs.var() / runs.count()).mean())
        print(f"\n{title}\n\n| Run | {' | '.join(means)} |\n|{' --- |' * (1 + len(means.columns))}")
        for name, figures in means.iterrows():
            print(f"| {name} | {' | '.join(f'{value:.1f}' for value in figures)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    study = Study(args.corpus, args.out, args.steps)
    rows = [row for seed in range(args.seeds) for part in (augmentations, radial_parts) for row in part(study, seed)]
    print_tables(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
