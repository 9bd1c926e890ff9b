"""Map on this machine's threads, which is where work runs unless `SCHEDULER` is set."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")
SCHEDULER = "HEARSAY_CLUSTER_SCHEDULER"
"""The environment variable that holds a cluster's address, in ``hearsay run`` and its kernels."""


def cores() -> int:
    """Count the cores that this process may use."""
    from joblib import cpu_count

    return int(cpu_count())


def each(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Apply a function to each item, with one thread for each core, and yield results in order.

    Items are taken only a little ahead of the results, so a long stream needs little memory.
    Threads are enough, since decoders, filters and networks release the interpreter's lock.

    >>> list(each(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    workers = cores()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(workers) as pool:
        yield from in_order(lambda item: pool.submit(function, item), items, 2 * workers)


def in_order(submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Submit the items and yield their results in order, with at most ``ahead`` left waiting."""
    running: deque[Future[R]] = deque()
    for item in items:
        running.append(submit(item))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
