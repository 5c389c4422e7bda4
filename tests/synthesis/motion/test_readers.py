import re
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from monomocap.core import InputError
from monomocap.core.skeleton import LANDMARKS, LIMB_JOINTS
from monomocap.synthesis.motion.acclaim import BONE_ENDS
from monomocap.synthesis.motion.corpus import read_corpus
from monomocap.synthesis.motion.folder import read_motion

# Collarbone, shoulder, elbow, wrist, hip, knee, ankle; {0} is Left or Right, {1} L or R, {2} l or r.
SCHEMES = {
    "mixamo": ("mixamorig:", "{0}Shoulder {0}Arm {0}ForeArm {0}Hand {0}UpLeg {0}Leg {0}Foot"),
    "biovision": ("", "{0}Collar {0}Shoulder {0}Elbow {0}Wrist {0}Hip {0}Knee {0}Ankle"),
    "poser": ("", "{2}Collar {2}Shldr {2}ForeArm {2}Hand {2}Thigh {2}Shin {2}Foot"),
    "blender": ("", "shoulder.{1} upper_arm.{1} forearm.{1} hand.{1} thigh.{1} shin.{1} foot.{1}"),
    "unreal": ("", "clavicle_{2} upperarm_{2} lowerarm_{2} hand_{2} thigh_{2} calf_{2} foot_{2}"),
    "biped": ("Bip01 ", "{1}_Clavicle {1}_UpperArm {1}_Forearm {1}_Hand {1}_Thigh {1}_Calf {1}_Foot"),
}
Y_UP, Z_UP = np.eye(3), np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def bvh(scheme="mixamo", unit_m=0.01, axes=Y_UP, positions=False, lying=False):
    """Someone in a T who glides forwards at 1 m/s for 0.2 s, with the left arm raised and the head turning left."""
    prefix, pattern = SCHEMES[scheme]
    times, columns = np.arange(13) / 60, []

    def chain(links, inside=()):
        (name, offset, *turn), *rest = links
        offset = axes @ offset / unit_m
        place = "OFFSET " + " ".join(map(str, offset))
        if name is None:
            return f"End Site\n{{\n{place}\n}}\n"
        moving = positions or name == "Hips"
        if moving:
            columns.append(offset + np.outer(times * (name == "Hips"), axes[:, 2] / unit_m))
        vectors = np.broadcast_to(turn[0] if turn else (0, 0, 0), (len(times), 3)) @ axes.T
        columns.append(Rotation.from_rotvec(vectors, degrees=True).as_euler("ZXY", degrees=True))
        channels = ("6 Xposition Yposition Zposition" if moving else "3") + " Zrotation Xrotation Yrotation"
        children = chain(rest) if rest else "".join(chain(*branch) for branch in inside)
        return f"JOINT {prefix}{name}\n{{\n{place}\nCHANNELS {channels}\n{children}}}\n"

    arms, legs = [], []
    for side, x in (("Left", 1), ("Right", -1)):
        collar, shoulder, elbow, wrist, hip, knee, ankle = pattern.format(side, side[0], side[0].lower()).split()
        upper = [(collar, (0.04 * x, 0.25, 0)), (shoulder, (0.14 * x, 0, 0), (0, 0, 60 * (x > 0)))]
        arms.append(([*upper, (elbow, (0.28 * x, 0, 0)), (wrist, (0.26 * x, 0, 0)), (None, (0.1 * x, 0, 0))],))
        leg = [(hip, (0.1 * x, 0, 0)), (knee, (0, -0.42, 0)), (ankle, (0, -0.42, 0))]
        legs.append(([*leg, (None, (0, -0.05, 0.16))],))
    head = [("Head", (0, 0.35, 0), np.outer(times * 300, (0, 1, 0))), (None, (0, 0.2, 0))]
    root = ("Hips", (0, 0.12, 0), (-85, 0, 0)) if lying else ("Hips", (0, 0.92, 0))
    tree = chain([root], [*legs, ([("Spine", (0, 0.24, -0.03))], [*arms, (head,)])]).replace("JOINT", "ROOT", 1)
    rows = "\n".join(" ".join(f"{value:.6f}" for value in row) for row in np.hstack(columns))
    return f"HIERARCHY\n{tree}MOTION\nFrames: {len(times)}\nFrame Time: 0.0166667\n{rows}\n"


def read_text(folder, text, name="ann_walk.bvh"):
    (folder / name).write_text(text)
    return read_motion(folder)[0]


def joint(clip, name):
    return clip.points[:, LANDMARKS.index(name)]


def apart(first, second):
    """Return the largest distance between two motions after the best rigid motion."""
    first, second = (points.reshape(-1, 3) - points.mean((0, 1)) for points in (first, second))
    return np.linalg.norm(Rotation.align_vectors(first, second)[0].apply(second) - first, axis=1).max()


def test_a_bvh_file_becomes_metres_at_30_fps_on_the_floor(tmp_path):
    clip = read_text(tmp_path, bvh())
    assert (clip.subject, clip.points.shape) == ("ann", (7, len(LANDMARKS), 3))
    step = joint(clip, "pelvis")[-1] - joint(clip, "pelvis")[0]
    assert np.linalg.norm(step) == pytest.approx(0.2, abs=1e-3)
    left = np.cross((0, 0, 1), step / 0.2)
    assert_allclose((joint(clip, "left_hip") - joint(clip, "pelvis"))[0], 0.1 * left, atol=1e-3)
    assert_allclose((joint(clip, "left_wrist") - joint(clip, "right_wrist"))[:, 2], 0.54 * 0.75**0.5, atol=1e-4)
    assert_allclose((joint(clip, "spine") - joint(clip, "pelvis"))[0], (0, 0, 0.24) - 0.15 * step, atol=1e-3)
    assert 0 < clip.points[..., 2].min() < 0.04
    gaze = (joint(clip, "nose") - joint(clip, "neck")) @ left
    assert abs(gaze[0]) < 1e-3 and gaze[-1] > 0.07


@pytest.mark.parametrize(
    "variant",
    [{"scheme": name} for name in SCHEMES]
    + [{"unit_m": 1}, {"unit_m": 0.0254}, {"unit_m": 0.001}, {"axes": Z_UP}, {"positions": True}],
    ids=str,
)
def test_names_units_axes_and_position_channels_change_nothing(tmp_path, variant):
    usual, other = (read_text(tmp_path, text).points for text in (bvh(), bvh(**variant)))
    assert apart(usual, other) < 1e-4
    assert_allclose(usual[..., 2], other[..., 2], atol=1e-4)


def test_someone_who_lies_is_not_stood_up(tmp_path):
    assert joint(read_text(tmp_path, bvh(lying=True)), "neck")[:, 2].max() < 0.3


def test_fingers_below_the_floor_do_not_hide_which_way_is_up(tmp_path):
    long_fingers = bvh(lying=True).replace("OFFSET 10.0 0.0 0.0\n}", "OFFSET 10.0 0.0 -40.0\n}")
    assert long_fingers != bvh(lying=True)
    assert joint(read_text(tmp_path, long_fingers), "neck")[:, 2].max() < 0.3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (bvh().replace("LeftForeArm", "Wing"), "no joint for the left elbow"),
        (bvh().replace("LeftHand", "X").replace("RightHand", "LeftHand").replace(":X", ":RightHand"), "does not hang"),
        (bvh(unit_m=20), "usual unit"),
        (bvh()[:-200], "declares 13 frames"),
        (bvh().replace("0.0166667", "0"), "no motion"),
        (bvh().replace("Yrotation", "Yrot", 1), "unknown channel"),
        (bvh().replace("OFFSET", "OFSET", 1), "unknown keyword"),
        ("hello", "not a BVH"),
    ],
    ids=range(8),
)
def test_a_bvh_file_that_cannot_be_understood_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"ann_walk.bvh: .*{message}"):
        read_text(tmp_path, text)


def write_asf(path):
    """Two straight chains a side, every bone 10 inches long. Only the left thigh moves, about a tilted axis."""
    chains = [["lowerback", "thorax", "lowerneck", "head"]]
    for side in "lr":
        chains += [
            [side + bone for bone in bones.split()]
            for bones in ("hipjoint femur tibia foot toes", "clavicle humerus wrist")
        ]
    text = ":units\n length 0.5\n angle deg\n:root\n order TX TY TZ RX RY RZ\n:bonedata\n"
    for name in BONE_ENDS.values():
        direction = "0 1 0" if name in chains[0] else "0 0 1" if name[1:] in ("foot", "toes") else "0 -1 0"
        axis = "0 90 0 XYZ\n dof rx" if name == "lfemur" else "0 0 0 XYZ"
        text += f" begin\n name {name}\n direction {direction}\n length 5\n axis {axis}\n end\n"
    links = [f"{parent} {child}" for chain in chains for parent, child in pairwise(chain)]
    path.write_text(
        text + "\n".join([":hierarchy", "begin", "root " + " ".join(chain[0] for chain in chains), *links, "end"])
    )


AMC = ":DEGREES\n" + "".join(f"{frame + 1}\nroot 0 20 {frame} 0 0 0\nlfemur 90\n" for frame in range(9))


def test_amc_angles_turn_about_the_bones_own_axes_at_the_given_rate(tmp_path):
    write_asf(tmp_path / "07.ASF")
    clip = read_text(tmp_path, AMC, "07_01.amc")
    assert_allclose(joint(clip, "left_knee") - joint(clip, "left_hip"), [[0.254, 0, 0]] * 3, atol=1e-6)
    assert_allclose(np.diff(joint(clip, "pelvis"), axis=0), [[0, 4 * 0.0508, 0]] * 2, atol=1e-6)
    assert (clip.subject, len(read_motion(tmp_path, amc_fps=60)[0].points)) == ("7", 5)


def test_an_amc_file_needs_its_own_skeleton_and_whole_frames(tmp_path):
    write_asf(tmp_path / "08.asf")
    with pytest.raises(InputError, match=r"07\.asf, is not beside it"):
        read_text(tmp_path, AMC, "07_01.amc")
    write_asf(tmp_path / "07.asf")
    with pytest.raises(InputError, match=r"07_01\.amc: lfemur lacks"):
        read_text(tmp_path, AMC.removesuffix("lfemur 90\n"), "07_01.amc")


def test_cmus_own_files_agree_with_the_corpus(shared):
    corpus = next(clip for clip in read_corpus(shared / "mocap/cmu_subjects_001_056.npz") if clip.name == "02_01")
    amc, converted = read_motion(shared / "mocap/raw")
    assert apart(corpus.points, amc.points) < 0.005
    assert np.abs(corpus.points - amc.points)[..., 2].max() < 0.02
    # The BVH conversion starts with an added T-pose, and has a shorter trunk and forearms.
    legs = LANDMARKS.indices(name for name in LIMB_JOINTS if re.search("hip|knee|ankle", name))
    assert apart(corpus.points[:, legs], converted.points[:, legs]) < 0.005


def test_subfolders_are_searched_only_where_a_folder_has_no_motion_itself(tmp_path):
    for name in (
        "a/deep/one.BVH",
        "b/two.bvh",
        "b/copies/three.bvh",
        "b/._two.bvh",
        ".trash/four.bvh",
        "b/test/five.bvh",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(bvh())
    assert [clip.name for clip in read_motion(tmp_path)] == ["a/deep/one", "b/two", "b/test/five"]


def test_an_empty_or_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no motion files"):
        read_motion(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        read_motion(tmp_path / "nowhere")
