"""Two made-up lenses, written as each tool writes them."""

import json
import struct

import cv2
import numpy as np
import yaml

from monomocap.core import Camera

SIZE = (1280, 720)
ORDINARY = Camera(np.array([[900.0, 0, 650], [0, 905, 350], [0, 0, 1]]), SIZE, np.array([-0.2, 0.1, 1e-3, 1e-5, 0]))
FISHEYE = Camera(np.array([[480.0, 0, 650], [0, 482, 350], [0, 0, 1]]), SIZE, [-0.04, 0.02, -0.015, 0.002], "fisheye")


def is_same(one, other):
    """Whether two cameras put rays on the same pixels."""
    rays = np.random.default_rng(0).uniform([-0.6, -0.35, 1], [0.6, 0.35, 1], (50, 3))
    return one.image_size == other.image_size and np.allclose(one.project(rays), other.project(rays), 0, 1e-3)


def opencv(suffix, entries, flags=0):
    storage = cv2.FileStorage(f".{suffix}", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY | flags)
    storage.writeComment("flags: +fix_k4")
    for name, value in entries.items():
        storage.write(name, value)
    return storage.releaseAndGetString()


def opencv_sample(suffix, camera, flags=0):
    entries = {"calibration_time": "Mon Jan 2 10:00:00", "image_width": 1280, "image_height": 720}
    entries |= {"fisheye_model": int(camera.model == "fisheye"), "camera_matrix": camera.intrinsics}
    return opencv(suffix, entries | {"distortion_coefficients": camera.distortion[:, None]}, flags)


def ros(camera):
    return f"""image_width: 1280
image_height: 720
camera_name: 0814a0
camera_matrix:
  rows: 3
  cols: 3
  data: {camera.intrinsics.ravel().tolist()}
distortion_model: {"equidistant" if camera.model == "fisheye" else "plumb_bob"}
distortion_coefficients:
  rows: 1
  cols: {len(camera.distortion)}
  data: {camera.distortion.tolist()}
"""


def ros_topic(camera):
    message = {"header": {"frame_id": "cam"}, "height": 720, "width": 1280, "k": camera.intrinsics.ravel().tolist()}
    message |= {"distortion_model": "equidistant" if camera.model == "fisheye" else "plumb_bob"}
    return 2 * (yaml.dump(message | {"d": camera.distortion.tolist(), "roi": {"height": 0, "width": 0}}) + "---\n")


def kalibr(camera):
    entries = {"camera_model": "pinhole", "intrinsics": _focals_and_centre(camera), "resolution": list(SIZE)}
    entries |= {"distortion_model": "equidistant" if camera.model == "fisheye" else "radtan"}
    return yaml.dump({"cam0": entries | {"distortion_coeffs": camera.distortion[:4].tolist()}})


def toml(cameras):
    tables = [
        f'[cam_{index}]\nname = "{name}"\nsize = [ 1280.0, 720.0,]\nmatrix = {camera.intrinsics.tolist()}\n'
        f"distortions = {camera.distortion[:4].tolist()}\nrotation = [ 0.0, 0.0, 0.0,]\n"
        + ("fisheye = true\n" if camera.model == "fisheye" else "")
        for index, (name, camera) in enumerate(cameras.items())
    ]
    return "\n".join([*tables, "[metadata]\nerror = 0.0\n"])


def panoptic(cameras):
    entries = [
        {"name": name, "type": "hd", "resolution": SIZE, "K": one.intrinsics.tolist(), "distCoef": list(one.distortion)}
        for name, one in cameras.items()
    ]
    return json.dumps({"calibDataSource": "made up", "cameras": entries}, indent=1)


def kitti_line(key, values):
    return f"{key}: {' '.join(f'{value:e}' for value in np.ravel(values))}\n"


def kitti_raw(camera):
    lines = {"S_02": SIZE, "K_02": camera.intrinsics, "D_02": camera.distortion, "S_rect_02": (1242, 375)}
    lines |= {"P_rect_02": [700, 0, 610, 45, 0, 700, 180, 0, 0, 0, 1, 0]}
    return "calib_time: 09-Jan-2012 13:57:47\n" + "".join(kitti_line(*line) for line in lines.items())


def colmap_text(camera):
    model = "OPENCV_FISHEYE" if camera.model == "fisheye" else "OPENCV"
    return f"# Number of cameras: 1\n7 {model} 1280 720 {' '.join(map(str, _colmap_parameters(camera)))}\n"


def colmap_binary(camera):
    return struct.pack("<QIiQQ8d", 1, 7, 5 if camera.model == "fisheye" else 4, *SIZE, *_colmap_parameters(camera))


def _focals_and_centre(camera):
    return camera.intrinsics[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()


def _colmap_parameters(camera):
    return np.append(np.add(_focals_and_centre(camera), [0, 0, 0.5, 0.5]), camera.distortion[:4]).tolist()


def every_format(camera):
    """Return the bytes of one camera in each format that can hold it."""
    files = {f"opencv.{suffix}": opencv_sample(suffix, camera) for suffix in ("yml", "xml", "json")}
    files |= {"opencv4.yml": files["opencv.yml"].replace("%YAML 1.2", "%YAML:1.0")}
    files |= {"ros.yaml": ros(camera), "topic.yaml": ros_topic(camera), "kalibr.yaml": kalibr(camera)}
    files |= {"anipose.toml": toml({"A": camera}), "cameras.txt": colmap_text(camera)}
    if camera.model == "opencv":
        files |= {"panoptic.json": panoptic({"00_00": camera}), "kitti.txt": kitti_raw(camera)}
    return {name: text.encode() for name, text in files.items()} | {"cameras.bin": colmap_binary(camera)}
