"""Keep the results of a long run as they come, so that it can resume."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import feather

from nlp_toolkit import __version__
from nlp_toolkit.data.reports import report_blocks
from nlp_toolkit.data.tables import Paths, as_paths
from nlp_toolkit.data.writing import UNFINISHED
from nlp_toolkit.errors import InputError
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
    out: Path, description: str, jobs: Workers, processes: bool,
) -> Iterator[Callable[[], Iterator[pd.DataFrame]]]:  # fmt: skip
    """Apply `function` to the reports block by block, and yield a way to read the results in order.

    Each result is kept in a hidden folder beside `out` until the `with` block ends. After a kill, a run with the same
    files and `settings` skips the blocks that are there.
    """
    files = [file for path in as_paths(paths) for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    fingerprint = hashlib.sha256(repr([__version__, stamps, reading, settings]).encode()).hexdigest()
    folder = out.resolve().with_name(f"{UNFINISHED}{out.name}")
    if not (folder / fingerprint).exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700, parents=True)
        (folder / fingerprint).touch()

    def results() -> Iterator[pd.DataFrame]:
        for number in range(done):
            yield feather.read_feather(folder / f"{number}.arrow", use_threads=False)

    done = next(number for number in count() if not (folder / f"{number}.arrow").exists())
    try:
        blocks = islice(report_blocks(paths, **reading), done, None)
        for result in run_jobs(function, blocks, description + ", resumed" * bool(done), jobs, processes):
            feather.write_feather(result, folder / "draft")
            (folder / "draft").replace(folder / f"{done}.arrow")
            done += 1
    except InputError:  # the input will have to change
        shutil.rmtree(folder)
        raise
    yield results
    shutil.rmtree(folder)
