"""Packing tables of slowly changing numbers into little text. `web/columns.js` reads them."""

import base64
import math
import zlib
from typing import Any

import numpy as np

# JavaScript counts exactly up to 2**53; a difference of two values with its two flags stays below that.
MOST_STEPS = 2**49


def pack(values: np.ndarray, step: float = 1, precise: bool = False) -> dict[str, Any]:
    """Round (N, ...) values to multiples of `step`, to be read as doubles if `precise`.

    Each value becomes a code: its difference from the row before, without sign, times 4; plus 2 if that is negative;
    plus 1 if the value is not finite. Column by column, the codes' lowest bytes come first, then the next, and so on.
    """
    table = values.reshape(len(values), math.prod(values.shape[1:]))
    codes = [_codes(column, step) for column in table.T]
    planes = max((code.itemsize for code in codes), default=1)
    # Such bytes hold runs but hardly any longer repeats, and looking for those takes most of the time.
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    parts = (code.astype(f"<u{planes}").view(np.uint8).reshape(-1, planes).T.tobytes() for code in codes)
    data = base64.b64encode(b"".join(map(packer.compress, parts)) + packer.flush()).decode()
    return {"rows": len(table), "width": len(codes), "step": step, "planes": planes, "precise": precise, "data": data}


def _codes(column: np.ndarray, step: float) -> np.ndarray:
    scaled = column.astype(float) / step
    missing = ~(np.abs(scaled) < MOST_STEPS)
    change = np.diff(np.rint(np.where(missing, 0, scaled)).astype(np.int64), prepend=0)
    codes = np.abs(change) * 4 + (change < 0) * 2 + missing
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))
