"""A process that runs jobs, and can die, or be killed, without harm to any other.

The processes of `multiprocessing` will not do: they run the caller's script again, print tracebacks on Ctrl-C, outlive
a parent that is killed, and as a pool all break when one dies.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from monomocap.core import MonomocapError, Progress
from monomocap.detect import load_detector
from monomocap.detect.downloads import cache_folder, offline_folder
from monomocap.read.keypoints import is_keypoint_source
from monomocap.results.job import Job, Outcome, run_job

CORE_COUNTS = ("MONOMOCAP_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
"""The variables that limit our threads and those of the libraries."""
# As often as a progress bar is worth drawing.
REPORT_EVERY_S = 0.2
# Ctrl-C is the parent's to handle, also while the worker is still importing.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from monomocap.batch.worker import serve; serve()"
)


class WorkerDied(MonomocapError):
    """A job's process crashed, was killed or ran out of memory. The job may fare better alone."""


class Worker:
    """The parent's end. The process starts with the first job, and anew after it has died."""

    def __init__(self, cores: int, pinned_to: Sequence[int] = ()) -> None:
        self._cores, self._pinned_to = cores, pinned_to
        self._process: subprocess.Popen[bytes] | None = None
        self._guard, self._stopped = threading.Lock(), False

    def run(self, job: Job, progress: Progress) -> Outcome:
        """Run a job, and wait for it. Call this from a thread other than the main one."""
        process = self._started()
        assert process.stdin and process.stdout
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), tuple):
                progress(*message)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = process.wait()
            cause = f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"
            raise WorkerDied(f"{job.source}: its process {cause}; it may have run out of memory") from None
        if isinstance(message, Exception):
            raise message
        return message

    def stop(self) -> None:
        """End the process for good, whatever it is doing. Any thread may call this."""
        with self._guard:
            self._stopped = True
            self._end()

    def _end(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(OSError, ValueError), self._process:
                pass  # leaving the block closes the pipes and waits

    def _started(self) -> subprocess.Popen[bytes]:
        with self._guard:
            if self._stopped:
                raise WorkerDied("the batch was stopped")
            if self._process is None or self._process.poll() is not None:
                self._end()
                # A process inherits both from the thread that starts it.
                if hasattr(signal, "pthread_sigmask"):
                    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                if self._pinned_to:
                    os.sched_setaffinity(0, self._pinned_to)
                variables = dict.fromkeys(CORE_COUNTS, str(self._cores)) | {"PYTHONPATH": os.pathsep.join(sys.path)}
                command, pipe = [sys.executable, "-P", "-c", _START], subprocess.PIPE
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | variables)
            return self._process


def as_failure(source: Path, error: Exception) -> MonomocapError:
    """Return an error that names its input and can be sent between processes."""
    if isinstance(error, MemoryError):
        return WorkerDied(f"{source}: there is not enough memory for it")
    kind = type(error) if isinstance(error, MonomocapError) else MonomocapError
    text = str(error) if isinstance(error, MonomocapError | OSError) else f"{type(error).__name__}: {error}"
    return kind(text if source.name in text else f"{source}: {text}")


def serve() -> None:
    """The worker's end: take jobs from standard input, and answer on what was standard output."""
    answers, jobs, last_s = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[Job](), 0.0
    os.dup2(2, 1)
    sending = threading.Lock()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the parent is gone

    def send(message: Any) -> None:
        with sending, suppress(BrokenPipeError):
            pickle.dump(message, answers)
            answers.flush()

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal last_s
        if time.monotonic() - last_s > REPORT_EVERY_S:
            last_s = time.monotonic()
            send((stage, done, total))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job = jobs.get()
        try:
            _fetch_detector(job)
            send(run_job(job, report))
        except Exception as error:
            send(as_failure(job.source, error))


def _fetch_detector(job: Job) -> None:
    """Let one worker at a time download the detector, so that the others find it in the cache."""
    reading = job.reading
    if not is_keypoint_source(job.source) and offline_folder(reading.detector_weights) is None:
        _fetch_once(str(reading.detector))


@cache
def _fetch_once(detector: str) -> None:
    # Saved detections may make the detector needless, and a cache that cannot be written to may be full already.
    with suppress(OSError, MonomocapError), FileLock(cache_folder() / "download.lock"):
        load_detector(detector)
