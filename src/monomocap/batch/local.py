"""Running jobs on this machine, each worker on its own share of the cores."""

import os
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from monomocap.batch.worker import Worker
from monomocap.core import Progress
from monomocap.core.inference import usable_cores
from monomocap.results.job import Job, Outcome

Submit = Callable[[Job], Future[Outcome]]

# An hour of five people stays under this.
WORKER_BYTES = 2 * 2**30


def worker_count(jobs: int) -> int:
    """Return how many workers the cores and the memory have room for, up to one for each job."""
    room = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // WORKER_BYTES if hasattr(os, "sysconf") else jobs
    return max(min(jobs, usable_cores(), room), 1)


@contextmanager
def local_workers(count: int, progress: Progress) -> Iterator[Submit]:
    """Yield a way to submit jobs to `count` processes, which end with the block."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    workers = [Worker(max(usable_cores() // count, 1), cores[index::count]) for index in range(count)]
    idle = queue.SimpleQueue[Worker]()
    for worker in workers:
        idle.put(worker)

    def run(job: Job) -> Outcome:
        worker = idle.get()
        try:
            return worker.run(
                job, lambda stage, done, total: progress(f"{job.folder.name}: {stage.lower()}", done, total)
            )
        finally:
            idle.put(worker)
            progress(f"{job.folder.name}: done", 1, 1)

    with ThreadPoolExecutor(count) as threads:
        try:
            yield lambda job: threads.submit(run, job)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.stop()
