"""Keep the results of a long run as they come, so that it can resume."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from nlp_toolkit.parallel import Workers, run_jobs


def resumed_jobs(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    description: str,
    jobs: Workers,
    processes: bool,
    file: Path | None,
) -> list[Any]:
    """Like `run_jobs`, for results that JSON can hold. A line that a kill cut short is dropped."""
    if file is None:
        return list(run_jobs(function, items, description, jobs, processes))
    file.parent.mkdir(parents=True, exist_ok=True)
    done = []
    with file.open("a+b", buffering=0) as log:
        log.seek(0)
        lines = log.read().split(b"\n")[:-1]
        with suppress(ValueError):
            for line in lines:
                done.append(json.loads(line))
        log.truncate(sum(len(line) + 1 for line in lines[: len(done)]))
        for result in run_jobs(function, items[len(done) :], description, jobs, processes):
            log.write(json.dumps(result).encode() + b"\n")
            done.append(result)
    return done
