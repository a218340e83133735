"""Keep the results of a long run as they come, so that it can resume."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import feather

from nlp_toolkit import __version__
from nlp_toolkit.data.reports import report_blocks
from nlp_toolkit.errors import InputError, Interrupted
from nlp_toolkit.io.tables import Paths, as_paths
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


@contextmanager
def resumed_blocks(
    function: Callable[[pd.DataFrame], pd.DataFrame], paths: Paths, reading: dict[str, Any], settings: object,
    folder: Path, description: str, jobs: Workers, processes: bool,
) -> Iterator[Callable[[], Iterator[pd.DataFrame]]]:  # fmt: skip
    """Apply `function` to the reports block by block, and yield a way to read the results in order.

    Each result is kept in `folder` until the `with` block ends. After a kill, a run with the same
    files and `settings` skips the blocks that are there.
    """
    files = [file for path in as_paths(paths) for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    fingerprint = hashlib.sha256(repr([__version__, stamps, reading, settings]).encode()).hexdigest()
    mark = folder / f"{fingerprint}.settings"
    if not mark.exists():
        _forget(folder)
        mark.touch()

    def results() -> Iterator[pd.DataFrame]:
        for number in range(done):
            yield feather.read_feather(folder / f"{number}.arrow", use_threads=False)

    done = next(number for number in count() if not _is_whole(folder / f"{number}.arrow"))
    try:
        blocks = islice(report_blocks(paths, **reading), done, None)
        for result in run_jobs(function, blocks, description + ", resumed" * bool(done), jobs, processes):
            feather.write_feather(result, folder / "next.arrow")
            (folder / "next.arrow").replace(folder / f"{done}.arrow")
            done += 1
        yield results
    except Interrupted:
        raise
    except InputError:  # the input or the options will have to change
        _forget(folder)
        raise
    _forget(folder)


def _is_whole(block: Path) -> bool:
    """A power cut can leave a block empty or cut short. The work is then done again from there."""
    try:
        feather.read_table(block, use_threads=False, memory_map=False).validate(full=True)
    except (OSError, pa.ArrowException):
        return False
    return True


def _forget(folder: Path) -> None:
    for file in [*folder.glob("*.settings"), *folder.glob("*.arrow")]:
        file.unlink()
