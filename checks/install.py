"""Install the committed project as a user would, outside the checkout, and run the demo from it.

    python checks/install.py [PYTHON...]

Each Python is tried with pip and with uv, from a built wheel and from a local git URL. It needs git and uv. Where
strace is installed, a run with the cache filled is watched for any use of the network.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIST_PACKAGES = "from importlib.metadata import distributions; print(*(each.name.lower() for each in distributions()))"


def output(*command: object, status: int = 0, **options: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode != status:
        sys.exit(f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def install(python: str, installer: str, source: str, folder: Path) -> None:
    if installer == "pip":
        output(python, "-m", "venv", folder)
        output(folder / "bin/pip", "install", source)
    else:
        output("uv", "venv", "--python", python, folder)
        output("uv", "pip", "install", "--python", folder / "bin/python", source)


def check(venv: Path, home: Path) -> str:
    """Return the installed size, and whether the network was watched."""
    megabytes = sum(path.lstat().st_size for path in venv.rglob("*")) / 1e6
    packages = output(venv / "bin/python", "-c", LIST_PACKAGES, cwd=home).split()
    assert "torch" not in packages
    assert sum(name.startswith("opencv") for name in packages) == 1
    program, place = venv / "bin/monomocap", {"cwd": home, "env": os.environ | {"MONOMOCAP_CACHE": str(home / "cache")}}
    assert "2 people" in output(program, "demo", **place)
    assert "[train]" in output(program, "train", "scene", "--data", ".", status=1, **place)
    assert "[cluster]" in output(
        program, "run", "cache/demo.mp4", "--out", "elsewhere", "--scheduler", "inproc://none", status=1, **place
    )
    if not shutil.which("strace"):
        return f"{megabytes:.0f} MB | not watched"
    watch = ("strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=socket", "-o", "sockets.txt")
    output(*watch, program, "demo", "--out", "again", **place)
    assert "AF_INET" not in (home / "sockets.txt").read_text()
    return f"{megabytes:.0f} MB | none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pythons", nargs="*", default=[sys.executable])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        output("git", "clone", ROOT, clone)
        output("uv", "build", "--wheel", clone, "--out-dir", scratch)
        sources = {"wheel": str(next(Path(scratch).glob("*.whl"))), "git": f"git+{clone.as_uri()}"}
        print("| Python | Installer | From | Size | Use of the network |\n" + "| --- " * 5 + "|")
        for python, installer, source in product(args.pythons, ("pip", "uv"), sources):
            with tempfile.TemporaryDirectory() as home:
                install(python, installer, sources[source], venv := Path(home, "venv"))
                version = output(python, "--version").split()[1]
                print(f"| {version} | {installer} | {source} | {check(venv, Path(home))} |", flush=True)


if __name__ == "__main__":
    main()
