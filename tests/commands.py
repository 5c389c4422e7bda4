"""Running the command in a real process, and making that process meet a fault at a chosen moment."""

import os
import subprocess
import sys
import time

from figures import film, make_capture

HOOK = """
import os, pathlib, signal, sys, time
def hook(event, arguments):
    if event == "open" and {part!r} in str(arguments[0]) and {condition}:
        {action}
sys.addaudithook(hook)
"""
IN_A_WORKER = 'sys.argv == ["-c"]'
DIE = "os.kill(os.getpid(), signal.SIGKILL)"


def save_walk(path, frames=30):
    film(make_capture(times=[frame / 30 for frame in range(frames)])).save(path)
    return path


def contents(folder):
    """The files that a user sees."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name[0] != "."}


def on_opening(folder, part, action, condition="True"):
    """Return variables under which Python runs `action` on opening a file with `part` in its path."""
    (folder / "hooks").mkdir()
    (folder / "hooks/sitecustomize.py").write_text(HOOK.format(part=part, action=action, condition=condition))
    return os.environ | {"PYTHONPATH": str(folder / "hooks")}


def hang(marker):
    """An action that writes the process's id and its parent's to `marker`, and then does nothing for long."""
    return f"os.symlink(f'{{os.getpid()}} {{os.getppid()}}', {str(marker)!r}); time.sleep(600)"


def hanging(marker):
    """Wait for `hang`, and return the two ids."""
    wait_until(marker.is_symlink)
    return tuple(map(int, str(marker.readlink()).split()))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start(line, folder, **options):
    """Start the command in a process group of its own, as a shell does."""
    command, pipe = [sys.executable, "-m", "monomocap", *line.split()], subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True, process_group=0, **options)
