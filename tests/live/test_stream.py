import pickle

import numpy as np
import pytest
from figures import CAMERA, film, make_capture, walker

from monomocap.core import BODY, Camera, InputError
from monomocap.core.body import length
from monomocap.live import survey
from monomocap.live.joining import joined
from monomocap.live.stream import Stream

TIMES = np.arange(90) / 30


def frames_of(capture, noise_px=1.0):
    keypoints, random = film(capture), np.random.default_rng(0)
    noisy = keypoints.keypoints + random.normal(0, (noise_px, noise_px, 0), keypoints.keypoints.shape)
    return [random.permutation(noisy[keypoints.frame == frame]) for frame in range(len(capture.timestamps))]


def new_stream(**options):
    return Stream(BODY.names, CAMERA.image_size, CAMERA, **options)


def streamed(frames, times=TIMES, **options):
    stream = new_stream(**options)
    due = [frame for points, seconds in zip(frames, times, strict=False) for frame in stream.push(points, seconds)]
    return joined(due + stream.flush())


@pytest.fixture(scope="module")
def truth():
    return make_capture([walker(TIMES, (-2, 7), -80, height=1.8, phase=0.3), walker(TIMES, (1.5, 5), 90)], TIMES)


@pytest.fixture(scope="module")
def capture(truth):
    return streamed(frames_of(truth), heights={1: 1.8})


def test_people_who_cross_keep_their_numbers_and_walk_on_the_floor_in_metres(truth, capture):
    assert capture.people == [1, 2] and capture.joint_names == BODY.names
    assert capture.timestamps.tolist() == TIMES.tolist()
    got, wanted = capture.dense()[10:], truth.dense()[10:]
    assert length(got - wanted).mean() < 0.35
    assert length(got - got[:, :, :1] - wanted + wanted[:, :, :1]).mean() < 0.08
    assert np.abs(got[..., 2].min(2)).mean() < 0.05
    assert capture.heights[1] == pytest.approx(1.8)


def test_bones_and_motion_are_steady_from_one_window_to_the_next(truth, capture):
    bones = length(BODY.bones(capture.dense()[45:]))
    assert np.abs(np.diff(bones, axis=0) / bones[1:]).max() < 0.006
    assert length(np.diff(capture.dense()[10:] - truth.dense()[10:], axis=0)).mean() < 0.015


@pytest.mark.parametrize(
    ("fps", "delay", "held"), [(30, 0.1, 3), (29.97, 0.1, 3), (25, 0.1, 2), (5, 0.1, 0), (30, 0, 0)]
)
def test_each_frame_comes_out_once_and_within_the_delay(fps, delay, held):
    stream, times = new_stream(delay=delay), 1.8e9 + np.arange(12) / fps
    due = [[frame.timestamps.item() for frame in stream.push([], seconds)] for seconds in times]
    assert due[held + 2 :] == [[seconds] for seconds in times[2 : len(times) - held]]
    assert [*np.concatenate(due), *(frame.timestamps.item() for frame in stream.flush())] == times.tolist()


def test_a_frame_knows_its_lens():
    fisheye = Camera(CAMERA.intrinsics, CAMERA.image_size, np.zeros(4), "fisheye")
    (frame,) = Stream(BODY.names, CAMERA.image_size, fisheye, delay=0).push([], 0.0)
    assert frame.camera().model == "fisheye"


def test_a_ghost_gets_no_number_and_who_leaves_is_gone(truth):
    frames = frames_of(truth.select(person=2, end=1.0)) + [[]] * 20
    frames[3] = np.concatenate([frames[3], frames[3] - (600, 0, 0)])
    capture = streamed(frames)
    assert capture.people == [1]
    assert 29 <= capture.frame.max() <= 36
    assert not capture.observed[capture.frame > 29].any()


@pytest.mark.parametrize("model", ["scene", "potr3d", "radial"])
def test_glitches_pauses_and_bursts_leave_every_number_finite(truth, model):
    frames, times = frames_of(truth.select(end=1.0)), TIMES[:30].copy()
    lone = np.full((1, len(BODY), 3), np.nan)
    lone[0, 0] = 50, 50, 1
    frames = [np.concatenate([points, lone, np.zeros_like(lone)]) for points in frames]
    frames[12], frames[14], frames[16] = frames[12] * (1e6, 1e6, 1), frames[14] + np.inf, []
    times[20], times[24:] = times[19] + 1e-7, times[24:] + 3600
    capture = streamed(frames, times, model=model)
    assert len(capture.timestamps) == 30 and (capture.frame == 29).sum() == 2
    assert np.isfinite([*capture.positions.flat, *capture.joint_uncertainty.flat, *capture.distance_uncertainty]).all()


def test_bad_input_is_refused_and_the_stream_goes_on(truth):
    stream, points = new_stream(delay=0), frames_of(truth)[0]
    for wrong, cause in ((points / (1280, 720, 1), "shares of the image"), (points[..., :2], "shape"), (None, "shape")):
        with pytest.raises(InputError, match=cause):
            stream.push(wrong, 0.0)
    assert len(stream.push(points, 0.0)) == 1
    for seconds in (0.0, np.nan):
        with pytest.raises(InputError, match=r"later|finite"):
            stream.push(points, seconds)
    assert len(stream.push(points, 0.1)) == 1
    with pytest.raises(InputError, match="delay"):
        new_stream(delay=100)
    with pytest.raises(InputError, match="not a person's"):
        Stream(["snout", "tail"], (640, 480))


def test_nothing_is_kept_of_an_endless_procession(monkeypatch):
    monkeypatch.setattr(survey, "MOST_DEPARTED", 2)
    times = np.arange(4) / 4
    passages = [frames_of(make_capture([walker(times, (x, 6))], times), 0) + [[]] * 2 for x in (-2, 0, 2)]
    stream, sizes, last = new_stream(), [], None
    for round_ in range(8):
        for step, points in enumerate(points for passage in passages for points in passage):
            last = next((frame for frame in stream.push(points, round_ * 4.5 + step / 4) if len(frame)), last)
        sizes.append(len(pickle.dumps({name: part for name, part in vars(stream).items() if name != "_lifter"})))
    assert last.people[0] > 20
    assert max(sizes[5:]) < 1.02 * max(sizes[1:4])
