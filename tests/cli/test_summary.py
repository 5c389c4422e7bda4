from dataclasses import replace

from figures import make_capture

from monomocap.cli.summary import summarise
from monomocap.results.job import Outcome


def test_the_summary_gives_the_frame_rate_and_where_in_the_picture_each_person_starts(tmp_path, capsys):
    capture = replace(make_capture(), metadata={"lens": {"fov_deg": 60, "source": "fov"}})
    capture.save(tmp_path / "capture.npz")
    summarise(Outcome(tmp_path / "clip.mp4", tmp_path))
    heading, _, *rows = capsys.readouterr().out.splitlines()
    assert heading.endswith("2 people in 60 frames at 30 fps")
    for person, row in zip(capture.people, rows, strict=False):
        x, _, depth = capture.select(person, "pelvis").points_camera()[0, 0]
        (focal, _, centre), width = capture.intrinsics[0, 0], capture.image_size[0]
        assert row.startswith(str(person)) and f" {(focal * x / depth + centre) / width:.0%} from the left" in row
