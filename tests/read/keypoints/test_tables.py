import random

import keypoint_files as files
import numpy as np
import pytest
from keypoint_files import COCO, GIVEN, SIZE, assert_holds, walking

from monomocap.core import InputError
from monomocap.read.keypoints import read_keypoints
from monomocap.read.keypoints.layouts import LAYOUTS
from monomocap.read.keypoints.names import our_names

WALK = walking()


def shuffled(text):
    lines = text.splitlines(keepends=True)
    first = next(number for number, line in enumerate(lines) if line[0].isdigit())
    return "".join(lines[:first] + random.Random(0).sample(lines[first:], len(lines) - first))


SAVED = {
    "a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "capitals": str.upper,
    "some capitals": lambda text: text.replace("nose", "Nose", 6),
    "blank rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "a title": lambda text: 'Trial 3; left side, "fast\n\n' + text,
    "unsorted rows": shuffled,
    "a separator after each row": lambda text: text.replace("\n", ",\n"),
}


@pytest.mark.parametrize("change", SAVED)
@pytest.mark.parametrize("write", [files.long_table, files.wide_table, files.deeplabcut])
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, monkeypatch, write, change):
    monkeypatch.setattr("monomocap.read.keypoints.tables.BLOCK", 7000)
    path = write(tmp_path / "a", WALK)
    path.write_bytes(SAVED[change](path.read_text()).encode())
    assert_holds(read_keypoints(path, **GIVEN), WALK)


@pytest.mark.parametrize("name", ["left_hip", "LHip", "hip_left", "LEFT_HIP", "Left Hip", "hip.L", "leftHip"])
def test_a_joint_is_known_by_its_usual_spellings(name):
    assert our_names(["MidHip", name, "RBigToe", "racket"]) == ("pelvis", "left_hip", "right_big_toe", "racket")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_our_own_names_keep_their_meaning(layout):
    assert our_names(LAYOUTS[layout]) == LAYOUTS[layout]


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("{joint}.{axis}", COCO),
        ("{axis}_{joint}", COCO),
        ("{joint} {axis} (px)", [name.replace("_", " ").title() for name in COCO]),
        ("{axis}{joint}", range(17)),
        ("kp{joint}_{axis}", range(1, 18)),
    ],
)
def test_wide_headings_may_be_spelt_in_many_ways(tmp_path, heading, names):
    assert_holds(read_keypoints(files.wide_table(tmp_path / "a", WALK, heading, names), **GIVEN), WALK)


def test_people_may_stand_side_by_side_and_rows_may_be_the_frames(tmp_path):
    header = [f"person{n}_{name}_{axis}" for n in (1, 2) for name in COCO for axis in ("x", "y", "conf")]
    points = WALK.copy()
    points[5] = np.nan
    path = files.tabled(tmp_path / "a", [header, *(files.flat(frame / (*SIZE, 1)) for frame in points)])
    assert_holds(read_keypoints(path.rename(tmp_path / "a.txt"), **GIVEN), points)


@pytest.mark.parametrize("header", ["frame,id,name,x,y,score", "frame,id,note,x,y,score"])
def test_a_column_called_id_may_number_the_joints(tmp_path, header):
    rows = [[time, k, COCO[k], *joint] for time in range(12) for k, joint in enumerate(WALK[time, 0])]
    assert_holds(read_keypoints(files.tabled(tmp_path / "a", [[header], *rows]), **GIVEN), WALK[:, :1])


def test_a_column_of_names_does_not_make_a_wide_table_long(tmp_path):
    path = files.wide_table(tmp_path / "a", WALK, when="frame,name", at=lambda time: f"{time},Ada")
    assert_holds(read_keypoints(path, **GIVEN), WALK)


def test_deeplabcut_people_are_not_lost_with_the_row_that_names_them(tmp_path):
    path = files.deeplabcut(tmp_path / "a", WALK)
    path.write_text(path.read_text().replace("individuals", "animals"))
    with pytest.raises(InputError, match="individuals"):
        read_keypoints(path, **GIVEN)


def test_deeplabcut_of_one_person_has_no_individuals(tmp_path):
    assert_holds(read_keypoints(files.deeplabcut(tmp_path / "a", WALK[:, :1]), **GIVEN), WALK[:, :1])


@pytest.mark.parametrize(("when", "per_second"), [("time", 1), ("Time (ms)", 1000), ("timestamp_ms", 1000)])
def test_a_time_column_gives_the_rate_and_shows_the_gaps(tmp_path, when, per_second):
    points = WALK.copy()
    points[4:7] = np.nan
    path = files.wide_table(tmp_path / "a", points, when=when, at=lambda time: round(5 + time / 30, 3) * per_second)
    keypoints = read_keypoints(path, image_size=SIZE)
    assert_holds(keypoints, points)
    assert keypoints.timestamps == pytest.approx(np.arange(12) / 30)
    assert read_keypoints(path, image_size=SIZE, fps=60).timestamps == pytest.approx(np.arange(12) / 60)


def test_mediapipe_depth_is_ignored_but_3d_joints_are_refused(tmp_path):
    points, names = walking(3, "blazepose33")[:, :1], LAYOUTS["blazepose33"]
    rows = [files.flat(np.insert(frame[0] / (*SIZE, 1), 2, -0.3, 1)) for frame in points]
    header = [f"{axis}{number}" for number in range(33) for axis in ("x", "y", "z", "visibility")]
    assert_holds(read_keypoints(files.tabled(tmp_path / "a", [header, *rows]), **GIVEN), points, names)
    with pytest.raises(InputError, match="3D joints"):
        read_keypoints(files.tabled(tmp_path / "a", [["frame", "joint", *"xyz"], [0, "left_hip", 0.1, 5, 1]]), **GIVEN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("person,", "note,", "twice in frame 0"),
        ("person,", "camera,", "several videos or cameras"),
        ("frame,", "trial,", "frame or time"),
        ("score\n", "score\n0,0,nose,abc,2,1\n", "column 4 holds 'abc'"),
        ("score\n", "score\n0,0,nose,1,5,2,5,1\n", "more cells"),
        ("score\n", "score\n,0,nose,1,2,1\n", "no frame"),
        ("score\n", "x\n", "two columns"),
        ("nose", "tail_base", "not a person's"),
        ("x,y", "u,w", "no header"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, old, new, cause):
    path = files.long_table(tmp_path / "a", WALK)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"a\.csv: .*{cause}"):
        read_keypoints(path, **GIVEN)
