"""Progress bars and messages. What users named is printed as it is, never read as markup."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from monomocap.core import InputError, Progress

# A longer list scrolls the rest of the summary away.
MOST_ROWS = 12

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for each stage while the block runs, if there is a terminal to show it on.

    Stages named `input: stage` share one bar for each input, which goes when they are done.
    """
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    # Lines printed meanwhile go above the bars, unless they are on their way to a file.
    with bars.Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=out.is_terminal
    ) as display:
        tasks: dict[str, bars.TaskID] = {}
        lock = threading.Lock()

        def report(stage: str, done: int, total: int | None) -> None:
            name = stage.rpartition(": ")[0]
            key, text = (f"{name}: ", stage) if name else (stage, stage.capitalize())
            with lock:
                if key not in tasks:
                    tasks[key] = display.add_task(text, total=total, completed=done)
                display.update(tasks[key], description=text, completed=done, total=total)
                if name and done == total:
                    display.remove_task(tasks.pop(key))

        yield report


def complain(error: Exception) -> None:
    """Print an error as one line."""
    err.print("error: " + " ".join(str(error).splitlines()), style="red")


def exit_status(error: Exception | None) -> int:
    """Return 0 for no error, 2 for bad input or options, and 1 for any other."""
    return 0 if error is None else 2 if isinstance(error, InputError) else 1


def list_files(files: list[Path], notes: list[str]) -> None:
    """Say what there is to know about the files, and where they are."""
    for note in notes:
        out.print(f"Note    {note}", style="yellow")
    if files:
        more = f" and {len(files) - MOST_ROWS} more" if len(files) > MOST_ROWS else ""
        out.print(f"Files   {files[0].parent}: {', '.join(path.name for path in files[:MOST_ROWS])}{more}")
