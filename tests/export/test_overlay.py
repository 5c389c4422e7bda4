from dataclasses import replace

import av
import numpy as np
import pytest
from counting_clips import capture_of, number_of, numbered, write_clip
from figures import CAMERA, make_capture
from PIL import Image

from monomocap.core import BODY, InputError
from monomocap.export.overlay import write_overlay
from monomocap.export.palette import person_colour

UNEVEN = np.array([0, 0.04, 0.08, 0.2, 0.24, 0.28, 0.33])


def decoded(path):
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = list(container.decode(video=0))
    return [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]


def near(pixels, colour):
    return np.abs(pixels.astype(int) - colour).max(-1) < 40


def test_each_frame_shows_its_own_picture_at_the_sources_uneven_time(tmp_path):
    capture, steps = capture_of(write_clip(tmp_path / "in.mp4", UNEVEN), UNEVEN), []
    write_overlay(capture, tmp_path / "out.mp4", progress=lambda *step: steps.append(step))
    times, pictures = decoded(tmp_path / "out.mp4")
    assert times == pytest.approx(UNEVEN, abs=1e-4)
    assert [number_of(picture[-5, 5, 1]) for picture in pictures] == list(range(7))
    assert steps[-1] == ("overlay", 7, 7)


def test_a_late_part_of_slow_motion_keeps_its_pictures_and_pace(tmp_path):
    times = np.arange(20) / 25
    capture = capture_of(write_clip(tmp_path / "in.mp4", times), times[13:16] / 4, time_scale=4)
    write_overlay(capture, tmp_path / "out.mp4")
    seconds, pictures = decoded(tmp_path / "out.mp4")
    assert seconds == pytest.approx(times[:3], abs=1e-4)
    assert [number_of(picture[-5, 5, 1]) for picture in pictures] == [13, 14, 15]


def test_a_folder_of_images_is_shown_in_order(tmp_path):
    for number in range(4):
        Image.fromarray(numbered(number)).save(tmp_path / f"{number}.png")
    write_overlay(capture_of(tmp_path, np.arange(1, 4) / 10), tmp_path / "out.mp4")
    assert [number_of(picture[-5, 5, 1]) for picture in decoded(tmp_path / "out.mp4")[1]] == [1, 2, 3]


def test_without_pixels_skeletons_lie_on_their_joints_beside_solid_figures(tmp_path):
    capture = capture_of(tmp_path / "gone.mp4", [0.0])
    write_overlay(capture, tmp_path / "out.mp4")
    (picture,) = decoded(tmp_path / "out.mp4")[1]
    scale = picture.shape[0] / capture.image_size[1]
    pixels = CAMERA.project(capture.points_camera())[:, BODY.indices(["pelvis", "spine"])].mean(1) * scale
    for person, (x, y) in zip(capture.people, pixels.round().astype(int), strict=True):
        assert near(picture[y - 2 : y + 3, x - 2 : x + 3], person_colour(person)).any()
        assert near(picture[:, round(capture.image_size[0] * scale) :], person_colour(person)).sum() > 800


@pytest.mark.parametrize(
    "capture",
    [
        make_capture([], [0, 0.1]),
        make_capture(times=[0, 0.1]).select(joints=["left_wrist", "nose"]),
        replace(make_capture(times=[0, 0.1]), shot=[0, 1], image_size=(333, 1001)),
        replace(make_capture(times=[0, 0.1]), positions=-make_capture(times=[0, 0.1]).positions),
    ],
    ids=["nobody", "two joints", "odd portrait with a cut", "behind the camera"],
)
def test_unusual_captures_give_every_frame(tmp_path, capture):
    write_overlay(capture, tmp_path / "out.mp4")
    assert len(decoded(tmp_path / "out.mp4")[0]) == 2


def test_footage_that_cannot_be_the_source_is_refused_by_name(tmp_path):
    square = write_clip(tmp_path / "square.mp4", UNEVEN, size=(64, 64))
    with pytest.raises(InputError, match=r"square\.mp4: is 64x64"):
        write_overlay(make_capture(times=UNEVEN), tmp_path / "out.mp4", square)
    with pytest.raises(InputError, match=r"gone\.mp4: no such file"):
        write_overlay(make_capture(times=UNEVEN), tmp_path / "out.mp4", tmp_path / "gone.mp4")
    assert not (tmp_path / "out.mp4").exists()


def test_the_source_is_never_replaced(tmp_path):
    clip = write_clip(tmp_path / "overlay.mp4", UNEVEN)
    with pytest.raises(InputError, match="is the source"):
        write_overlay(capture_of(clip, UNEVEN), clip)
