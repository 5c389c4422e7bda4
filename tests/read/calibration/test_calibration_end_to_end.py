from dataclasses import replace

import calibration_files as files
import numpy as np
from calibration_files import FISHEYE, ORDINARY
from figures import film, make_capture, walker

import monomocap


def test_someone_far_off_a_fisheyes_axis_is_put_where_they_stand(tmp_path):
    times = np.arange(45) / 30
    truth = make_capture([walker(times, (4, 2.5), 30)], times)
    seen = film(truth)
    pixels = FISHEYE.project(truth.points_camera())
    seen = replace(seen, keypoints=np.dstack([pixels, seen.keypoints[..., 2]]), metadata={"source": "take/cam02.mp4"})
    (tmp_path / "rig.toml").write_text(files.toml({"cam_01": ORDINARY, "cam_02": FISHEYE}))
    monomocap.run(seen, camera=tmp_path / "rig.toml", heights={1: 1.7}).save(tmp_path / "capture.npz")
    capture = monomocap.load(tmp_path / "capture.npz")
    assert files.is_same(capture.camera(), FISHEYE)
    assert np.linalg.norm(capture.camera().project(capture.points_camera()) - pixels, axis=-1).mean() < 6
    assert np.linalg.norm(capture.points_camera() - truth.points_camera(), axis=-1).mean() < 0.4
