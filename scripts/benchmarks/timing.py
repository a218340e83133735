"""Time a function, or a command with the peak memory of all its processes."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and megabytes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "nlp_toolkit", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(own.memory_info().rss for own in (process, *process.children(recursive=True))))
        with suppress(psutil.TimeoutExpired):
            assert not process.wait(0.2), "The command failed."
    return time.perf_counter() - start, peak / 2**20
