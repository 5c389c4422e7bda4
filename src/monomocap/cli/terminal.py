"""Progress bars and messages. What users named is printed as it is, never read as markup."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from monomocap.core import InputError, Progress

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for each stage while the block runs, if there is a terminal to show it on."""
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as display:
        tasks: dict[str, bars.TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                tasks[stage] = display.add_task(stage.capitalize(), total=total, completed=done)
            display.update(tasks[stage], completed=done, total=total)

        yield report


def complain(error: Exception) -> int:
    """Print an error as one line, and return the exit status that goes with it."""
    err.print("error: " + " ".join(str(error).splitlines()), style="red")
    return 2 if isinstance(error, InputError) else 1
