"""From a list of inputs to their outcomes, in the same way wherever the work is done."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, as_completed
from contextlib import AbstractContextManager, closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from monomocap.batch.inputs import find_inputs
from monomocap.batch.local import Submit, local_workers, worker_count
from monomocap.batch.worker import WorkerDied, as_failure
from monomocap.core import InputError, MonomocapError, Progress, silent
from monomocap.export import check_formats
from monomocap.lift import MODELS, open_lifter
from monomocap.options import Reading, Solving
from monomocap.results.claims import Claims
from monomocap.results.job import Job, Outcome, finished, run_job
from monomocap.results.stamps import identify

PathLike = str | os.PathLike[str]


def run_batch(
    inputs: PathLike | Iterable[PathLike],
    out: PathLike = "out",
    *,
    export: Iterable[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    report: Callable[[Outcome], object] = lambda outcome: None,
    **options: Any,
) -> list[Outcome]:
    """Do what `monomocap run` does: give each input, or each in a folder of them, a folder of results in `out`.

    `options` are those of `monomocap.run`. An input that fails raises nothing; its outcome holds the error. Outcomes
    are passed to `report` as they come, and returned in the order of the inputs.
    """
    (reading, solving), formats = _checked(options), check_formats(export)
    if workers is not None and (workers < 1 or scheduler is not None):
        raise InputError("--workers counts local processes: give 1 or more, and no --scheduler")
    sources = find_inputs(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs), Path(out))
    outcomes: dict[Path, Outcome] = {}

    def conclude(outcome: Outcome) -> None:
        outcomes[outcome.source] = outcome = replace(outcome, notes=sources[outcome.source] + outcome.notes)
        report(outcome)
        if len(sources) > 1:
            progress("inputs", len(outcomes), len(sources))

    with Claims(Path(out), list(sources)) as claims:
        jobs = []
        for source in sources:
            try:
                identity = identify(source)
                job = Job(source, identity, claims.folder_for(source, identity), reading, solving, formats)
                earlier = finished(job)
            except (MonomocapError, OSError) as error:
                earlier = Outcome(source, error=as_failure(source, error))
            if earlier is None:
                jobs.append(job)
            else:
                conclude(earlier)
        if jobs and len(sources) == 1 and scheduler is None:
            conclude(_run_here(jobs[0], progress))
        elif jobs:
            progress("inputs", len(outcomes), len(sources))
            with closing(_run_all(jobs, workers, scheduler, progress)) as arriving:
                for outcome in arriving:
                    conclude(outcome)
    return [outcomes[source] for source in sources]


def _checked(options: dict[str, Any]) -> tuple[Reading, Solving]:
    """Refuse once what would fail for every input, and make paths mean the same in any working folder."""
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(given.get("detector", ""), str):
        raise InputError("a batch takes a detector by its name, since other processes have to make it")
    open_lifter(given.get("model", Solving.model))
    for name in ("camera", "model", "detector_weights"):
        if isinstance(value := given.get(name), str | os.PathLike) and not (name == "model" and str(value) in MODELS):
            given[name] = Path(value).expanduser().resolve()
            if not given[name].exists():
                raise InputError(f"{value}: no such file or folder")
    if "people" in given:
        given["people"] = tuple(given["people"])
    reading = Reading(**{field.name: given.pop(field.name) for field in fields(Reading) if field.name in given})
    return reading, Solving(**given)


def _run_here(job: Job, progress: Progress) -> Outcome:
    try:
        return run_job(job, progress)
    except (MonomocapError, OSError, MemoryError) as error:
        return Outcome(job.source, error=as_failure(job.source, error))


def _run_all(jobs: list[Job], workers: int | None, scheduler: str | None, progress: Progress) -> Generator[Outcome]:
    """Run the jobs side by side. Then give those whose process died one more try, each with the memory to itself."""

    def start(count: int) -> AbstractContextManager[Submit]:
        if scheduler is None:
            return local_workers(count, progress)
        from monomocap.batch.cluster import cluster_workers

        return cluster_workers(scheduler)

    died = []
    with start(min(workers, len(jobs)) if workers else worker_count(len(jobs))) as submit:
        # The longest first, so that no core is left waiting for it at the end.
        for job, outcome in _gather(submit, sorted(jobs, key=lambda job: -int(job.identity["bytes"]))):
            if isinstance(outcome.error, WorkerDied):
                died.append(job)
            else:
                yield outcome
    if died:
        with start(1) as submit:
            yield from (outcome for job in died for _, outcome in _gather(submit, [job]))


def _gather(submit: Submit, jobs: list[Job]) -> Iterator[tuple[Job, Outcome]]:
    futures = {submit(job): job for job in jobs}
    for future in as_completed(futures):
        job = futures[future]
        try:
            outcome = replace(future.result(), source=job.source, folder=job.folder)
        except CancelledError:
            outcome = Outcome(job.source, error=MonomocapError(f"{job.source}: the scheduler was lost, or gave it up"))
        except Exception as error:  # whatever befalls one job, the others go on
            outcome = Outcome(job.source, error=as_failure(job.source, error))
        yield job, outcome
