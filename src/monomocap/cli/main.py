"""The commands, and what becomes of their errors."""

import sys

import typer

from monomocap.cli.evaluate import evaluate
from monomocap.cli.export import export
from monomocap.cli.live import live
from monomocap.cli.mend import mend
from monomocap.cli.run import demo, run
from monomocap.cli.synthesize import synthesize
from monomocap.cli.terminal import complain, exit_status
from monomocap.cli.train import train
from monomocap.core import MonomocapError
from monomocap.core.extras import needing_extras

app = typer.Typer(
    help="Single-camera motion capture: one video in, everyone's 3D skeleton in metres out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo, run, live, export, mend, train, synthesize, evaluate):
    app.command()(command)


def main() -> None:
    """Run a command. The exit status is 0 on success, 2 for bad input or options, and 1 otherwise."""
    try:
        with needing_extras():
            app(prog_name="monomocap")
    except (MonomocapError, OSError) as error:
        complain(error)
        sys.exit(exit_status(error))
