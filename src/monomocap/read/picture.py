"""One frame, kept as it was decoded. Only the parts that are looked at are turned upright and into RGB."""

import threading
from collections.abc import Callable
from functools import cache, cached_property

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

# These hold luma and two chroma planes of bytes. Anything else is converted to the first.
PLANAR_FORMATS = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p")
# The shares of red and blue in luma, by ITU-T H.273's number for the matrix. Untagged video is BT.601's, as in FFmpeg.
LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
UNTAGGED_SHARES = (0.299, 0.114)


class _Converter(threading.local):
    """Setting up a conversion takes longer than doing it, so each thread keeps its last."""

    def __init__(self) -> None:
        self.reformat, self.rescale = VideoReformatter().reformat, VideoReformatter().reformat


_converter = _Converter()


class _Plane:
    """Pixels and, as they are needed, their halvings, so that a cut of any scale is free of aliasing."""

    def __init__(self, pixels: np.ndarray, from_upright: np.ndarray, black: int = 0) -> None:
        self._levels, self._from_upright, self._black = {0: pixels}, from_upright, black

    def cut(self, to_image: np.ndarray, size: tuple[int, int], border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        to_plane = self._from_upright[:2, :2] @ to_image
        to_plane[:, 2] += self._from_upright[:2, 2]
        (a, b, _), (c, d, _) = to_plane.tolist()
        level = max(min(int(abs(a * d - b * c) ** 0.5 + 1e-6), *self._levels[0].shape[:2]).bit_length() - 1, 0)
        to_plane /= 2**level
        to_plane[:, 2] += (0.5**level - 1) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._level(level), to_plane, size, None, flags, border, (self._black,) * 3)

    def at(self, points: np.ndarray) -> np.ndarray:
        pixels = self._levels[0]
        x, y = (points @ self._from_upright[:2, :2].T + self._from_upright[:2, 2]).round().astype(int).T
        return pixels[y.clip(0, pixels.shape[0] - 1), x.clip(0, pixels.shape[1] - 1)][None]

    def _level(self, level: int) -> np.ndarray:
        if level not in self._levels:
            self._levels[level] = cv2.resize(self._level(level - 1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._levels[level]


class Picture:
    """An (H, W, 3) RGB array, or a decoded frame of video. Pixels count from the top left of the upright image.

    A frame is shown as its rotation flag says, and stretched to `size` if that is given.
    """

    def __init__(self, source: np.ndarray | av.VideoFrame, size: tuple[int, int] | None = None) -> None:
        self._source = source
        self._turn = (False, False, False) if isinstance(source, np.ndarray) else orientation(source)
        width, height = source.shape[1::-1] if isinstance(source, np.ndarray) else (source.width, source.height)
        self.size: tuple[int, int] = size or ((height, width) if self._turn[0] else (width, height))
        """Upright width and height."""
        self.nbytes = source.nbytes if isinstance(source, np.ndarray) else sum(p.buffer_size for p in source.planes)

    def rgb(self) -> np.ndarray:
        """Return the whole upright (H, W, 3) image."""
        if isinstance(self._source, np.ndarray):
            return self._source
        return self._upright(self._source, self.size)

    def scaled(self, size: tuple[int, int]) -> np.ndarray:
        """Return the whole upright (H, W, 3) image at an even size. Only that many pixels are turned into RGB."""
        frame = self._source
        frame = av.VideoFrame.from_ndarray(frame, "rgb24") if isinstance(frame, np.ndarray) else frame
        width, height = size[:: -1 if self._turn[0] else 1]
        layout = "rgb24" if frame.format.is_rgb or frame.format.has_palette else PLANAR_FORMATS[0]
        small = _converter.rescale(frame, width, height, layout, interpolation="AREA", dst_color_range=ColorRange.MPEG)
        return self._upright(small, size).copy()  # or else it may be the frame itself, which callers draw on

    def _upright(self, frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
        transposed, flip_x, flip_y = self._turn
        width, height = size[:: -1 if transposed else 1]
        image: np.ndarray = _converter.reformat(frame, width, height, "rgb24").to_ndarray()
        image = cv2.transpose(image) if transposed else image
        if flip_x or flip_y:
            image = cv2.flip(image, -1 if flip_x and flip_y else int(flip_x))
        return np.ascontiguousarray(image)

    def cut(self, to_image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return the RGB crop of a width and height with a (2, 3) map to the image; black beyond the image's edge."""
        return self._in_rgb(lambda plane: plane.cut(to_image, size))

    def colours(self, points: np.ndarray) -> np.ndarray:
        """Return the (..., 3) RGB at (..., 2) pixels."""
        return self._in_rgb(lambda plane: plane.at(points.reshape(-1, 2))).reshape(*points.shape[:-1], 3)

    def cut_grey(self, to_image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Return the brightness of a crop, in which the image's edge is drawn out."""
        planes, to_rgb = self._planes
        crop = planes[0].cut(to_image, size, cv2.BORDER_REPLICATE)
        if to_rgb is None:
            return cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        return cv2.addWeighted(crop, to_rgb[0, 0], crop, 0, to_rgb[0] @ (0, 128, 128, 1))

    def _in_rgb(self, take: Callable[[_Plane], np.ndarray]) -> np.ndarray:
        planes, to_rgb = self._planes
        return take(planes[0]) if to_rgb is None else cv2.transform(cv2.merge(list(map(take, planes))), to_rgb)

    @cached_property
    def _planes(self) -> tuple[list[_Plane], np.ndarray | None]:
        """The planes, and the (3, 4) map from their values to RGB unless they are that already."""
        frame = self._source
        if isinstance(frame, np.ndarray):
            return [_Plane(frame, np.eye(3))], None
        if frame.format.is_rgb or frame.format.has_palette:
            return [_Plane(self.rgb(), np.eye(3))], None
        if frame.format.name not in PLANAR_FORMATS:
            frame = _converter.reformat(frame, format=PLANAR_FORMATS[0], dst_color_range=ColorRange.MPEG)
        planes = []
        for plane, black in zip(frame.planes, (0, 128, 128), strict=True):
            pixels = np.asarray(plane).reshape(plane.height, -1)[:, : plane.width]
            # The chroma of an odd size reaches half a sample beyond the picture.
            extent = [
                whole / round(whole / part)
                for whole, part in zip((frame.width, frame.height), pixels.shape[::-1], strict=True)
            ]
            planes.append(_Plane(pixels, self._to_stored(*extent), black))
        return planes, _to_rgb(frame.colorspace, frame.color_range == ColorRange.JPEG or "yuvj" in frame.format.name)

    def _to_stored(self, width: float, height: float) -> np.ndarray:
        """Return the (3, 3) map from upright pixels to those of a plane as it is stored."""
        transposed, *flips = self._turn
        extent = (height, width) if transposed else (width, height)
        matrix = np.eye(3)
        for axis, (flip, stored, shown) in enumerate(zip(flips, extent, self.size, strict=True)):
            matrix[axis, axis] = step = stored / shown * (-1 if flip else 1)
            matrix[axis, 2] = stored * flip + (step - 1) / 2
        return matrix[[1, 0, 2]] if transposed else matrix


def orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Return whether to transpose, then to mirror x and y, from the matrix that phones write beside the pixels."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


@cache
def _to_rgb(colour_space: int, full_range: bool) -> np.ndarray:
    red, blue = LUMA_SHARES.get(colour_space, UNTAGGED_SHARES)
    luma = np.array([red, 1 - red - blue, blue])
    to_planes = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    black, spans = (0, (255, 255, 255)) if full_range else (16, (219, 224, 224))
    matrix = np.linalg.inv(to_planes) * 255 / spans
    return np.column_stack([matrix, -matrix @ (black, 128, 128)])
