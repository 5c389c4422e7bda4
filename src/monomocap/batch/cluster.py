"""Running jobs on a Dask cluster. Each gets a process of its own there, so that no input can crash a Dask worker."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version

from monomocap.batch.local import Submit
from monomocap.batch.worker import Worker
from monomocap.core import InputError, MonomocapError, silent
from monomocap.core.extras import needing_extras
from monomocap.results.job import Job, Outcome
from monomocap.results.record import holds_results

with needing_extras():
    from distributed import Client, get_worker
    from distributed.comm import resolve_address

# A scheduler that is up answers in far less.
CONNECT_S = 10.0
# Time for a nanny to restart the only worker, or for a cloud to start one.
NO_WORKERS_S = 120.0
LOOK_EVERY_S = 1.0


@contextmanager
def cluster_workers(address: str) -> Iterator[Submit]:
    """Yield a way to submit jobs to the scheduler at `address`. Those still running when the block ends are stopped."""
    client, futures, over = _connect(address), list[Future[Outcome]](), threading.Event()
    executor = client.get_executor(pure=False)

    def submit(job: Job) -> Future[Outcome]:
        absolute = replace(job, source=job.source.absolute(), folder=job.folder.absolute())
        futures.append(executor.submit(run_there, absolute, version("monomocap")))
        return futures[-1]

    threading.Thread(target=_watch, args=(client, address, futures, over), daemon=True).start()
    try:
        yield submit
    finally:
        over.set()
        with suppress(Exception):  # the scheduler may be gone
            client.close(CONNECT_S)


def _connect(address: str) -> Client:
    # Every failure that matters comes back as an error of its job.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        resolve_address(address)  # a client that fails on this hangs as the program ends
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


def run_there(job: Job, wanted_version: str) -> Outcome:
    """Run a job from a Dask worker's thread, which stands for one core, until it ends or is no longer wanted."""
    here = f"the worker {get_worker().address}"
    if version("monomocap") != wanted_version:
        raise MonomocapError(f"{here} has monomocap {version('monomocap')}, not {wanted_version}")
    unseen = [path for path in (job.source, *job.named_files()) if not path.exists()]
    if unseen or not holds_results(job.folder):
        path = [*unseen, job.folder][0]
        raise MonomocapError(f"{here} cannot see {path}; workers need the inputs and the results under the same paths")

    worker, task = Worker(cores=1), get_worker().state.tasks[get_worker().get_current_task()]
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(worker.run, job, silent)
        # Dask cannot stop a task whose client has gone; it only marks it.
        while not wait([running], LOOK_EVERY_S).done and task.state != "cancelled":
            pass
        worker.stop()
        return running.result()
