"""Splitting work: into pieces that stay in the cache, and among the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from monomocap.core.inference import usable_cores

# More threads than this only wait for the interpreter, and each takes memory.
MOST_THREADS = 8
# An array of this many poses, and the few that are made from it, fit a core's own cache.
CHUNK_ROWS = 1024

Item = TypeVar("Item")
Result = TypeVar("Result")


def chunks(count: int, size: int = CHUNK_ROWS) -> list[slice]:
    """Cover `count` rows with slices, of which there is always one.

    >>> chunks(3, 2)
    [slice(0, 2, None), slice(2, 4, None)]
    """
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield the function of each item, in order. This gains only where the function computes outside Python.

    >>> list(in_parallel(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    threads = min(usable_cores(), MOST_THREADS, len(items))
    if threads < 2:
        yield from map(function, items)
        return
    # With a thread for each item, this one takes the first and saves starting another.
    own = int(threads == len(items))
    with ThreadPoolExecutor(threads - own) as pool:
        rest = pool.map(function, items[own:])
        yield from map(function, items[:own])
        yield from rest
