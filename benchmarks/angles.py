"""Measure each joint angle's error on recordings with whole-body truth, and print a Markdown table.

    python benchmarks/angles.py [../shared/score.py ../shared/reference/*/]

The scorer runs the product and matches people. Sets whose truth is the pelvis alone are passed over.
"""

import argparse
import runpy
from collections import defaultdict
from pathlib import Path

import numpy as np

from monomocap.core import BODY
from monomocap.core.body import axes
from monomocap.export.measure import body_angles

SHARED = Path(__file__).resolve().parents[2] / "shared"
# These are taken against the vertical, which not every set knows.
NEED_UP = ("trunk_flexion", "trunk_side_lean")


def angles(points, names):
    """Return degrees by kind of angle, with the left and the right side stacked."""
    body, by_kind = BODY.gather(points, names), defaultdict(list)
    for name, degrees in body_angles(lambda joint: body[..., BODY.index(joint), :]).items():
        by_kind[name.removeprefix("left_").removeprefix("right_").removesuffix("_deg")].append(degrees)
    return {kind: np.stack(sides) for kind, sides in by_kind.items()}


def errors(score, case, capture):
    """Return the signed errors of the matched poses by kind of angle."""
    names, transform = score["LIMB_JOINTS"], capture["world_to_camera"][:, None]
    world = score["pick"](capture["positions"], capture["joint_names"], names)
    seen = world @ transform[..., :3, :3].swapaxes(-1, -2) + transform[..., None, :3, 3]
    matched = score["match"](score["image_distance"](case["truth"], seen, case, capture))
    ours = angles(score["gather"](world, matched), names)
    to_upright = axes(np.array([1.0, 0, 0]), case["up"]) if "up" in case else np.eye(3)
    truth = angles(case["truth"] @ to_upright.T, names)
    differences = {kind: (ours[kind] - truth[kind] + 180) % 360 - 180 for kind in ours}
    return {kind: d[np.isfinite(d)] for kind, d in differences.items() if "up" in case or kind not in NEED_UP}


def cell(parts):
    values = np.concatenate(parts or [[]])
    if not len(values):
        return "no truth"
    return f"{np.abs(values).mean():.1f} / {np.percentile(np.abs(values), 90):.0f} / {values.mean():+z.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scorer", nargs="?", type=Path, default=SHARED / "score.py")
    parser.add_argument("sets", nargs="*", type=Path, default=sorted(SHARED.glob("reference/*/")))
    parser.add_argument("--model", help="lifter to use instead of the default")
    parser.set_defaults(detector=None, no_camera=False, camera_height=False)
    args = parser.parse_args()
    score, pooled = runpy.run_path(str(args.scorer)), defaultdict(lambda: defaultdict(list))
    for folder in args.sets:
        for case in (case for path in sorted(folder.glob("*.npz")) for case in score["takes"](path)):
            if case["truth"].shape[2] == len(score["LIMB_JOINTS"]):
                for kind, values in errors(score, case, score["run_product"](case, args)).items():
                    pooled[folder.name][kind].append(values)
    rows = [["Angle", *(f"`{name}`" for name in pooled)], ["---"] * (len(pooled) + 1)]
    for kind in angles(np.zeros((len(BODY), 3)), BODY.names):
        rows.append([f"`{kind}`", *(cell(by_kind[kind]) for by_kind in pooled.values())])
    rows.append(["Poses", *(str(sum(map(len, by_kind["trunk_rotation"]))) for by_kind in pooled.values())])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
