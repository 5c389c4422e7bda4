"""Scale an OpenSim model to people in this folder, and run inverse kinematics. It needs only the package `opensim`.

    python opensim_fit.py Rajagopal2016.osim [person_2 ...]

Each person gets a scaled model, person_N.osim, and its joint angles, person_N.mot.
"""

import argparse
import os
import statistics
import sys
from pathlib import Path

MODEL = "opensim_unclamped.osim"
"""The setups name this as the model to scale."""


def main() -> None:
    import opensim  # monomocap only copies this script, and does without OpenSim

    folder = Path(__file__).resolve().parent
    everyone = sorted(path.name.removesuffix("_ik.xml") for path in folder.glob("person_*_ik.xml"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="with the bodies of Rajagopal et al. (2016); it is not changed")
    parser.add_argument("people", nargs="*", help=f"by default all: {' '.join(everyone)}")
    args = parser.parse_args()
    if not args.model.is_file():
        parser.error(f"{args.model}: no such file")
    if unknown := set(args.people) - set(everyone):
        parser.error(f"there is no {unknown.pop()}; the people are {' '.join(everyone)}")
    if args.model.resolve() in [folder / f"{name}.osim" for name in everyone]:
        parser.error(f"{args.model}: is a result, which would be replaced; give the unscaled model")
    opensim.Logger.removeFileSink()
    opensim.Logger.setLevelString("error")
    model = opensim.Model(str(args.model))
    # A model made for a laboratory cannot leave its middle, and then fits wrongly without a word.
    for coordinate in model.getCoordinateSet():
        if coordinate.getName().startswith("pelvis_"):
            coordinate.setDefaultClamped(False)
    os.chdir(folder)  # the tools find their files only from here
    model.printToXML(MODEL)
    results = []
    for person in args.people or everyone:
        Path(f"{person}.osim").unlink(missing_ok=True)
        opensim.ScaleTool(f"{person}_scale.xml").run()  # returns False even on success, when no marker is to be moved
        if not (Path(f"{person}.osim").exists() and opensim.InverseKinematicsTool(f"{person}_ik.xml").run()):
            sys.exit(f"{person}: OpenSim could not fit the model")
        table = opensim.TimeSeriesTable(f"{person}_ik_marker_errors.sto")
        mm = 1000 * table.getDependentColumn("marker_error_RMS").to_numpy()
        results.append(f"{person}.mot: RMS marker error {statistics.median(mm):.0f} mm, at worst {max(mm):.0f} mm")
    print(*results, sep="\n")


if __name__ == "__main__":
    main()
