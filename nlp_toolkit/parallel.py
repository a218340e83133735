"""Run independent jobs on several cores, and show how far they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

T = TypeVar("T")
_console: ContextVar[Console | None] = ContextVar("console", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show progress on standard error for the work done inside this block."""
    token = _console.set(Console(stderr=True, markup=False, highlight=False))
    try:
        yield
    finally:
        _console.reset(token)


def progress(items: Iterable[T], description: str, total: int) -> Iterable[T]:
    """A bar on a terminal, and one line in a log."""
    console = _console.get()
    if console is None or not total:
        return items
    if not console.is_terminal:
        console.print(f"{description}...")
        return items
    return track(items, description, total=total, console=console, transient=True)


def run_jobs(
    function: Callable[[Any], T],
    items: Sequence[Any],
    description: str,
    jobs: int | None,
    processes: bool = False,
) -> Iterator[T]:
    """Yield `function(item)` in order. `jobs=None` uses every core.

    Each job gets one BLAS thread, so that sums, and therefore results, do not depend on `jobs`.
    """

    def call(item: Any) -> T:
        if not processes:
            return function(item)
        with threadpool_limits(1, "blas"):
            return function(item)

    workers = 1 if len(items) < 2 else jobs or -1
    pool = Parallel(workers, prefer="processes" if processes else "threads", return_as="generator")
    with threadpool_limits(1, "blas"):
        yield from progress(pool(delayed(call)(item) for item in items), description, len(items))
