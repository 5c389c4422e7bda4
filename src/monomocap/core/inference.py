"""Where networks run: on a GPU if onnxruntime has one, and otherwise on the cores that this process may use."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

CPU = "CPUExecutionProvider"
# Named one by one, because some of onnxruntime's other providers send their input to a remote service.
GPUS = ("CUDAExecutionProvider", "DmlExecutionProvider")


def usable_cores() -> int:
    """Count the cores that this process may use, which can be fewer than the machine has."""
    # A batch tells each of its workers their share.
    if (share := os.environ.get("MONOMOCAP_CORES", "")).isdecimal():
        return max(int(share), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_session(model: bytes, threads: int | None = None) -> "InferenceSession":
    """Load an ONNX model. On the CPU each run uses `threads`, by default one for every usable core."""
    import onnxruntime  # slow to import, and exporting a saved capture does without it

    onnxruntime.disable_telemetry_events()

    def session(providers: list[str]) -> "InferenceSession":
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = threads or usable_cores()
        # Idle threads would otherwise spin, and take the cores from whatever runs beside the network.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # DirectML forbids planned memory, and a plan holds for one shape of input only.
        options.enable_mem_pattern = False
        # Its own fallback prints to standard output, where results go.
        return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)

    for gpu in GPUS:
        if gpu in onnxruntime.get_available_providers():
            with suppress(Exception):  # built for this GPU, which is absent, full, or lacks its driver
                return session([gpu, CPU])
    return session([CPU])
