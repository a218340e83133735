"""What the command line shows of a running workflow."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nlp_toolkit.errors import InputError
from nlp_toolkit.progress import Watcher, log


class Terminal(Watcher):
    """On standard error: a bar for each running step or, where that goes to a file, a line."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        super().__init__()
        self._console = Console(stderr=True, markup=False, highlight=False)
        self._bars = Progress(console=self._console, transient=True, disable=not self._console.is_terminal)
        self._running: dict[str, Any] = {}

    def advanced(self, step: str, done: int, total: int | None) -> None:
        if step not in self._running:
            self._running[step] = self._bars.add_task(step, total=total)
            self._bars.start()
            if not self._console.is_terminal:
                self.told(f"{step}...")
        self._bars.update(self._running[step], completed=done)
        if done == total:
            self._bars.remove_task(self._running.pop(step))
        if not self._running:
            self._clear()

    def told(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def __exit__(self, *error: object) -> None:
        self._clear()
        super().__exit__(*error)

    def _clear(self) -> None:
        if self._console.is_terminal:
            self._bars.stop()


@contextmanager
def logging_to(file: Path | None) -> Iterator[None]:
    if file is None:
        yield
        return
    if file.suffix != ".log":  # so that a slip cannot add lines to a table
        raise InputError("The name of the `log` file must end in .log.")
    handler = logging.FileHandler(file, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        handler.close()
