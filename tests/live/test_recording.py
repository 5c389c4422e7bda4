import numpy as np
import pytest
from figures import film, make_capture

from monomocap.core import Capture, InputError, Keypoints, silent
from monomocap.live import recording
from monomocap.options import Solving


def test_a_long_recording_is_saved_in_parts_that_hold_every_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "PART_ROWS", 20)
    tracked = film(make_capture(times=np.arange(16) / 30), identities=True)
    tracked = tracked[(tracked.frame > 1) & (tracked.frame < 8)]
    kept = recording.Recording(tmp_path)
    for start in range(0, 16, 4):
        kept.add(tracked.between((start - 0.5) / 30, (start + 3.5) / 30))
    first, second = (outcome.folder for outcome in kept.save(Solving(heights={2: 1.8}), silent))
    assert set(tmp_path.iterdir()) == {first, second}
    np.testing.assert_array_equal(Keypoints.load(first / "keypoints.npz").keypoints, tracked.keypoints)
    captures = [Capture.load(folder / "capture.npz") for folder in (first, second)]
    assert [capture.people for capture in captures] == [[1, 2], []]
    assert [seconds for capture in captures for seconds in capture.timestamps] == tracked.timestamps.tolist()


def test_a_folder_that_cannot_be_written_to_is_refused_at_the_start(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written to"):
        recording.Recording(tmp_path / "file")
