"""Running jobs on a Dask cluster. Each gets a process of its own there, so that no input can crash a Dask worker."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version

from monomocap.batch.local import Submit
from monomocap.batch.worker import Worker
from monomocap.core import InputError, MonomocapError
from monomocap.core.extras import needing_extras
from monomocap.results.job import Job, Outcome
from monomocap.results.record import holds_results

with needing_extras():
    from distributed import Client, Event, get_worker

# A scheduler that is up answers in far less.
CONNECT_S = 10.0
# Time for a nanny to restart the only worker, or for a cloud to start one.
NO_WORKERS_S = 120.0
LOOK_EVERY_S = 1.0


@contextmanager
def cluster_workers(address: str) -> Iterator[Submit]:
    """Yield a way to submit jobs to the scheduler at `address`. Those still running when the block ends are stopped."""
    client, futures, over = _connect(address), list[Future[Outcome]](), threading.Event()
    stop, executor = f"monomocap-stop-{uuid.uuid4().hex}", client.get_executor(pure=False)

    def submit(job: Job) -> Future[Outcome]:
        absolute = replace(job, source=job.source.absolute(), folder=job.folder.absolute())
        futures.append(executor.submit(run_there, absolute, version("monomocap"), stop))
        return futures[-1]

    threading.Thread(target=_watch, args=(client, address, futures, over), daemon=True).start()
    try:
        yield submit
    finally:
        over.set()
        with suppress(Exception):  # the scheduler may be gone
            if client.status == "running" and not all(future.done() for future in futures):
                client.sync(Event(stop, client).set, callback_timeout=CONNECT_S)
            client.close(CONNECT_S)


def _connect(address: str) -> Client:
    # Every failure that matters comes back as an error of its job.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=CONNECT_S, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--scheduler takes an address such as tcp://127.0.0.1:8786, not {address!r}") from error
    except OSError as error:
        raise MonomocapError(f"{address}: no Dask scheduler answered there within {CONNECT_S:g} s") from error


def _watch(client: Client, address: str, futures: list[Future[Outcome]], over: threading.Event) -> None:
    """Fail the jobs that are left once the cluster has long had no worker. Dask would wait for ever."""
    seen_s = time.monotonic()
    while not over.wait(LOOK_EVERY_S):
        with suppress(Exception):  # a scheduler that is gone has no workers
            seen_s = time.monotonic() if client.nthreads() else seen_s
        if time.monotonic() - seen_s > NO_WORKERS_S:
            for future in list(futures):
                with suppress(Exception):  # it has just finished
                    future.set_exception(MonomocapError(f"{address} has had no workers for {NO_WORKERS_S:g} s"))


def run_there(job: Job, wanted_version: str, stop: str) -> Outcome:
    """Run a job from a Dask worker's thread, which stands for one core, until it ends or the event `stop` is set."""
    here = f"the worker {get_worker().address}"
    if version("monomocap") != wanted_version:
        raise MonomocapError(f"{here} has monomocap {version('monomocap')}, not {wanted_version}")
    unseen = [path for path in (job.source, *job.named_files()) if not path.exists()]
    if unseen or not holds_results(job.folder):
        path = [*unseen, job.folder][0]
        raise MonomocapError(f"{here} cannot see {path}; workers need the inputs and the results under the same paths")

    def heed(stage: str, done: int, total: int | None) -> None:
        if Event(stop).is_set():
            raise CancelledError

    worker = Worker(cores=1)
    try:
        return worker.run(job, heed)
    finally:
        worker.stop()
