"""A binary glTF 2.0 file as it grows. Its JSON is plain dictionaries: a crowd has too many parts for classes."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from monomocap.core import InputError
from monomocap.export.text import as_json

# The numbers and names of the specification.
COMPONENTS = {"<f4": 5126, "<u2": 5123, "u1": 5121}
VERTICES, INDICES = 34962, 34963
SHAPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
FILE_HEADER, CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")


class Document:
    """The lists of a glTF file, which refer to each other by index, and its binary data."""

    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"generator": "monomocap", "version": "2.0"}, "scene": 0}
        self.data: list[bytes] = []
        self.data_bytes = 0

    def add(self, kind: str, **item: Any) -> int:
        """Append to one of the lists, such as `nodes`, and return the index."""
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def store(self, values: np.ndarray, dtype: str = "<f4", target: int | None = None) -> int:
        """Add (N, ...) values and return their accessor."""
        values = values.astype(dtype)
        use = {} if target is None else {"target": target}
        view = self.add("bufferViews", buffer=0, byteOffset=self.data_bytes, byteLength=values.nbytes, **use)
        self.data.append(values.tobytes() + bytes(-values.nbytes % 4))
        self.data_bytes += len(self.data[-1])
        shape, bounds = SHAPES[values.shape[1:]], {}
        if shape in ("SCALAR", "VEC3"):  # times and points must state their bounds
            columns = values.reshape(len(values), -1).T.copy()
            bounds = {"min": columns.min(1).tolist(), "max": columns.max(1).tolist()}
        return self.add(
            "accessors", bufferView=view, componentType=COMPONENTS[dtype], count=len(values), type=shape, **bounds
        )

    def save(self, path: Path) -> None:
        """Write the file."""
        # The format allows no empty buffer.
        text = as_json(self.json | ({"buffers": [{"byteLength": self.data_bytes}]} if self.data else {}))
        text += b" " * (-len(text) % 4)
        parts = [CHUNK_HEADER.pack(len(text), b"JSON"), text]
        size = FILE_HEADER.size + CHUNK_HEADER.size * (2 if self.data else 1) + len(text) + self.data_bytes
        if size >= 2**32:
            raise InputError(
                "the file would pass the format's limit of 4 GB; export fewer people or a lower frame rate"
            )
        if self.data:
            parts += [CHUNK_HEADER.pack(self.data_bytes, b"BIN\0"), *self.data]
        with path.open("wb") as file:
            file.writelines([FILE_HEADER.pack(b"glTF", 2, size), *parts])
