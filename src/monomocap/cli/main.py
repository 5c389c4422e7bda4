"""The commands, and what becomes of their errors."""

import sys

import typer

from monomocap.cli.evaluate import evaluate
from monomocap.cli.export import export
from monomocap.cli.mend import mend
from monomocap.cli.run import demo, run
from monomocap.cli.synthesize import synthesize
from monomocap.cli.terminal import complain
from monomocap.cli.train import train
from monomocap.core import MonomocapError

TRAINING_PACKAGES = ("torch", "accelerate", "onnx", "onnxscript", "matplotlib", "h5py")

app = typer.Typer(
    help="Single-camera motion capture: one video in, everyone's 3D skeleton in metres out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo, run, export, mend, train, synthesize, evaluate):
    app.command()(command)


def main() -> None:
    """Run a command. The exit status is 0 on success, 2 for bad input or options, and 1 otherwise."""
    try:
        app(prog_name="monomocap")
    except (MonomocapError, OSError) as error:
        sys.exit(complain(error))
    except ModuleNotFoundError as error:
        if error.name not in TRAINING_PACKAGES:
            raise
        sys.exit(complain(MonomocapError(f'this needs {error.name}: in the clone, run pip install ".[train]"')))
