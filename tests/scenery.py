"""Made-up rooms filmed along exactly known camera paths, and videos written from them."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from monomocap.core import Keypoints
from monomocap.detect.background import Background
from monomocap.detect.cuts import Cuts, small_grey
from monomocap.read.picture import Picture

TEXTURE_PX = 768
FINE = {"qmax": "2"}


@cache
def texture(seed):
    """Return a square grey picture with edges and corners at many scales."""
    rng = np.random.default_rng(seed)
    picture = np.full((TEXTURE_PX, TEXTURE_PX), 128, np.uint8)
    for side in np.geomspace(TEXTURE_PX / 6, TEXTURE_PX / 80, 1200):
        box = (rng.uniform(0, TEXTURE_PX, 2), side * rng.uniform(0.4, 1, 2), rng.uniform(0, 90))
        cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), int(rng.integers(40, 215)))
    return cv2.GaussianBlur(picture, (0, 0), 1.5)


def turn(pan_deg=0.0, tilt_deg=0.0, roll_deg=0.0):
    """Return the (..., 3, 3) rotation from the room's axes (x right, y down, z ahead) to the camera's."""
    angles = np.stack(np.broadcast_arrays(pan_deg, tilt_deg, roll_deg), -1)
    return Rotation.from_euler("yxz", angles, degrees=True).as_matrix()


@cache
def pixel_rays(camera):
    return camera.rays(np.stack(np.meshgrid(*map(np.arange, camera.image_size)), -1)).astype(np.float32)


def view(camera, rotation=None, position=(0, 0, 0), zoom=1.0, seed=0, reach=8.0):
    """Return (H, W, 3) RGB of a room whose walls lie `reach` metres from the origin, and its floor 1.5 m below."""
    rays = pixel_rays(camera) * np.float32([1, 1, zoom]) @ np.float32(np.eye(3) if rotation is None else rotation)
    walls = np.where(rays >= 0, np.float32([reach, 1.5, reach]), np.float32(-reach)) - np.float32(position)
    distances = np.abs(walls) / (np.abs(rays) + 1e-9)
    x, y, z = np.moveaxis(np.float32(position) + rays * distances.min(-1, keepdims=True), -1, 0)
    across, down = np.where(distances.argmin(-1) == 1, [x, z], [x + np.where(x > 0, -z, z), y]) * TEXTURE_PX / reach
    grey = cv2.remap(texture(seed), across % TEXTURE_PX, down % TEXTURE_PX, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
    return cv2.cvtColor(cv2.GaussianBlur(grey, (0, 0), 0.7), cv2.COLOR_GRAY2RGB)


def write_video(path, frames, rate=30, codec="libx264", ticks=None, options=None, prepare=lambda stream: None):
    """Encode (H, W, 3) RGB frames; `ticks` are their times in frames, and `prepare` may adjust the stream."""
    with av.open(f"file:{path}", "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate, {"g": "10", "preset": "veryfast"} if codec == "libx264" else FINE)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        prepare(stream)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = index if ticks is None else ticks[index], 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def follow(frames, people=None, rate=15):
    """Return keypoints of nobody that hold the frames' cuts and background motion; `people` are only masked out."""
    background, finder, cuts = Background(frames[0].shape[1::-1]), Cuts(), []
    for index, image in enumerate(frames):
        cuts.append(finder.is_cut(grey := small_grey(Picture(image))))
        background.update(grey, np.zeros((0, 1, 3)) if people is None else people[index], sum(cuts))
    steps, parallax = background.result()
    times, size = np.arange(len(frames)) / rate, frames[0].shape[1::-1]
    return Keypoints(np.zeros((0, 1, 3)), [], times, ["nose"], size, None, np.cumsum(cuts), None, steps, parallax)
