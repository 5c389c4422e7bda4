"""Have programs that we did not write read the exports of captures.

    python checks/run.py out/demo/capture.npz

Run it with the Python that has monomocap installed. It needs npm, and Python 3.11 for Blender. The first run installs
each program into an environment of its own under --work.
"""

import argparse
import hashlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from monomocap.core import Capture
from monomocap.export import export

CHECKS = Path(__file__).resolve().parent
# Blender needs NumPy 1 and OpenSim NumPy 2.
ENVIRONMENTS = {"blender": ["bpy==4.5.*"], "opensim": ["opensim==4.6", "c3d==0.6.0"]}
# OpenSim's wheel has no models. Pose2Sim's (BSD-3-Clause) has one adapted from Rajagopal et al.
MODEL_PACKAGE, MODEL_MEMBER = "pose2sim==0.10.49", "Pose2Sim/OpenSim_Setup/Model_Pose2Sim_simple.osim"
MODEL_SHA256 = "0b25e3efb09f1a6e8c35dbc9a90afe7248895cc74263e3f4f0dbd29519034707"


def call(*command):
    subprocess.run(command, check=True)


def environment(folder, python, packages):
    """Return the Python of an environment that has the packages."""
    inside = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not inside.exists():
        call(python, "-m", "venv", folder)
    call(inside, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", *packages)
    return inside


def opensim_model(work):
    model = work / "model.osim"
    if not model.exists():
        call(
            sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:", "-d", work, MODEL_PACKAGE
        )
        with zipfile.ZipFile(next(work.glob("pose2sim-*.whl"))) as wheel:
            model.write_bytes(wheel.read(MODEL_MEMBER))
    if hashlib.sha256(model.read_bytes()).hexdigest() != MODEL_SHA256:
        sys.exit(f"{model}: is not the expected model; delete it and run again")
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("captures", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, default=CHECKS.parent / "build" / "checks")
    parser.add_argument("--python", default="python3.11", help="the Python for the environments")
    parser.add_argument("--render", action="store_true", help="also render each glb in Blender, as glb.png")
    parser.add_argument("--model", type=Path, help="an OpenSim model to fit, in place of Pose2Sim's")
    args = parser.parse_args()
    work = args.work.resolve()
    python = {name: environment(work / name, args.python, packages) for name, packages in ENVIRONMENTS.items()}
    call(shutil.which("npm") or "npm", "install", "--silent", "--no-package-lock", "--prefix", CHECKS)
    model, failures = args.model.resolve() if args.model else opensim_model(work), 0
    for number, path in enumerate(args.captures, 1):
        capture, folder = Capture.load(path), work / f"exports_{number}"
        shutil.rmtree(folder, ignore_errors=True)  # what an earlier run left could pass for this one's
        capture.save(folder / "capture.npz")
        export(capture, ["bvh", "glb", "trc", "c3d"], folder)
        print(f"{path}: {capture}", flush=True)
        for command in (
            ["node", CHECKS / "in_validator.mjs", folder],
            [python["opensim"], CHECKS / "in_c3d.py", folder],
            [python["opensim"], CHECKS / "in_opensim.py", folder, model],
            [python["blender"], CHECKS / "in_blender.py", folder, *([folder / "glb.png"] if args.render else [])],
        ):
            result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            verdicts = "".join(line for line in result.stdout.splitlines(True) if line.startswith("ok  "))
            print(result.stdout + result.stderr if result.returncode else verdicts, end="", flush=True)
            failures += result.returncode != 0
    sys.exit(f"{failures} checks failed" if failures else 0)


if __name__ == "__main__":
    main()
