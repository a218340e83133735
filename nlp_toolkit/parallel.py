"""Run independent jobs on threads, processes or a Dask cluster, and report how far they are."""

import os
import pickle
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from nlp_toolkit.errors import InputError, Interrupted, require
from nlp_toolkit.progress import progress, tell

T = TypeVar("T")
Workers = int | str | None  # a number of cores, a Dask scheduler's address, or None for every core
WAIT_FOR_WORKER = 20  # seconds; long enough for a lost one to restart
JOBS_AHEAD = 3  # for each worker, so that none waits while memory stays bounded
CONNECTING = 10  # seconds to wait for a scheduler
_job: Callable[[Any], Any]  # in a worker process


def run_jobs(
    function: Callable[[Any], T],
    items: Iterable[Any],
    description: str,
    jobs: Workers,
    processes: bool = False,
) -> Iterator[T]:
    """Yield `function(item)` in order, reading only a few items ahead.

    Another process or machine receives `function` once, so large shared data belong in it and not in the items.
    Each job gets one BLAS thread, so that sums, and therefore results, do not depend on `jobs`.
    """
    total = len(items) if isinstance(items, Sized) else None
    with threadpool_limits(1, "blas"):
        yield from progress(_results(function, iter(items), jobs, processes), description, total)


def _results(function: Callable[[Any], T], items: Iterator[Any], jobs: Workers, processes: bool) -> Iterator[T]:
    first = list(islice(items, 2))
    if jobs == 1 or (len(first) < 2 and not isinstance(jobs, str)):
        yield from map(function, chain(first, items))
        return
    pool = _cluster(function, jobs) if isinstance(jobs, str) else local_pool(function, jobs, processes)
    with pool as (submit, workers):
        pending: deque[Any] = deque()
        for item in chain(first, items):
            pending.append(submit(item))
            if len(pending) > JOBS_AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def local_pool(function: Callable[[Any], Any], jobs: int | None, processes: bool) -> Iterator[tuple[Callable, int]]:
    """Yield a function that submits an item and returns its future, and the number of workers."""
    from loky import ProcessPoolExecutor, cpu_count

    workers = jobs or cpu_count()
    submit: Callable[[Any], Any]
    pool: Any
    if processes:
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(_packed(function), os.getpid()))
        # loky replaces a worker whose memory has grown, as it does on importing TensorFlow. No job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="loky")
        submit = partial(pool.submit, _work)
        stop = partial(pool.shutdown, kill_workers=True)
    else:
        pool = ThreadPoolExecutor(workers)
        submit = partial(pool.submit, function)
        stop = partial(pool.shutdown, cancel_futures=True)
    try:
        yield submit, workers
    finally:
        stop()


@contextmanager
def _cluster(function: Callable[[Any], Any], address: str) -> Iterator[tuple[Callable, int]]:
    require("distributed", "cluster", "`scheduler`")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        _require_worker(client, address)
        # Unlike scattered data, a task's result is made again if its worker dies.
        shared = client.submit(pickle.loads, _packed(function), pure=False)

        def submit(item: Any) -> _ClusterJob:
            # The item is packed too, because Dask would look inside lists and tuples for tasks of its own.
            return _ClusterJob(client.submit(_call, shared, _packed(item), pure=False), client, address)

        yield submit, max(2, sum(client.nthreads().values()))


class _ClusterJob(NamedTuple):
    future: Any
    client: Any
    address: str

    def result(self) -> Any:
        """Dask itself would wait for ever once its last worker has gone."""
        while True:
            try:
                return self.future.result(timeout=WAIT_FOR_WORKER)
            except TimeoutError:
                if self.future.status == "error":  # the job's own
                    raise
                _require_worker(self.client, self.address)


def _require_worker(client: Any, address: str) -> None:
    if client.nthreads():
        return
    tell(f"The Dask scheduler has no worker. Waiting {WAIT_FOR_WORKER} seconds for one...")
    try:
        client.wait_for_workers(1, timeout=WAIT_FOR_WORKER)
    except TimeoutError:
        raise Interrupted(
            f"The Dask scheduler at {address} has no worker. Start one with `dask worker {address}`, and try again."
        ) from None


def _packed(value: Any) -> bytes:
    import cloudpickle

    return cloudpickle.dumps(value)


def _call(function: Callable[[Any], T], item: bytes) -> T:
    threadpool_limits(1, "blas")
    return function(pickle.loads(item))


def _start_worker(function: bytes, parent: int) -> None:
    def leave_with_parent() -> None:
        import psutil

        psutil.Process(parent).wait()
        os._exit(1)

    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    Thread(target=leave_with_parent, daemon=True).start()
    _job = pickle.loads(function)
    threadpool_limits(1, "blas")


def _work(item: Any) -> Any:
    return _job(item)
