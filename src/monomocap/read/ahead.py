"""Reading on another thread, and dropping what has been overtaken by the time it is asked for."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar

# Twenty seconds of packets. Only a stream without key frames, before a decoder that is too slow, ever has more.
MOST_WAITING = 600
# A reader stops at its next item. One that takes longer than this is waiting for the network, and is left to time out.
STOPPING_S = 1.0

Item = TypeVar("Item")


def ahead(
    items: Generator[Item, None, None], overtakes: Callable[[Item], bool], patience_s: float | None = None
) -> Generator[Item, None, None]:
    """Yield items in order, without those that were still waiting when one came that `overtakes` them.

    The first is never dropped. Raises what reading raised, or `TimeoutError` if nothing comes for `patience_s`.
    """
    waiting: deque[Item] = deque(maxlen=MOST_WAITING)
    changed, outcome = threading.Condition(), Future[None]()
    started, stopped = threading.Event(), threading.Event()

    def read() -> None:
        try:
            with closing(items):
                for item in items:
                    if stopped.is_set():
                        break
                    with changed:
                        if started.is_set() and overtakes(item):
                            waiting.clear()
                        waiting.append(item)
                        changed.notify()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)
        with changed:
            changed.notify()

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                if not changed.wait_for(lambda: waiting or outcome.done(), patience_s):
                    raise TimeoutError
                if not waiting:
                    return outcome.result()
                item = waiting.popleft()
                started.set()
            yield item
    finally:
        stopped.set()
        reader.join(STOPPING_S)
