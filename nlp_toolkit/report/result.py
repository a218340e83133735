"""What every study returns, and the folder that it is saved to."""

import html
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.output import Output, claimed, contents
from nlp_toolkit.io.saved import STUDY_FILE
from nlp_toolkit.io.writing import write_blocks
from nlp_toolkit.progress import progress
from nlp_toolkit.report.charts import Chart
from nlp_toolkit.report.page import Section, render, slug

PRIVATE = "private/"


@dataclass(eq=False, repr=False)
class Result:
    """`tables` are also attributes: `result.metrics`. Each is saved as a CSV file of the same name."""

    title: str
    summary: list[str]
    sections: list[Section]
    tables: dict[str, pd.DataFrame]
    model: Any = None
    resolved: dict[str, Any] = field(default_factory=dict)  # what the study decided for itself
    record: dict[str, Any] = field(default_factory=dict)  # what it was asked
    folds: Any = None  # the models of cross-validation
    parts: dict[str, "Result"] = field(default_factory=dict)  # further studies, saved in folders of their own

    @property
    def figures(self) -> dict[str, Any]:
        """matplotlib figures by name."""
        return {name: chart.figure for name, chart in self._charts().items()}

    def html(self) -> str:
        return render(self.title, self.summary, self.sections)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the study's folder, whole or not at all. A folder that holds anything else is refused."""
        with claimed_folder(folder, self.record["fingerprint"]) as output:
            self.publish(output)

    def publish(self, output: Output) -> None:
        """Like `save`, to a folder that is claimed already."""
        with output.draft() as draft:
            self._write(draft)
            self._write_private(draft)

    def _write(self, folder: Path, part: str = "") -> None:
        (folder / "figures").mkdir(parents=True)
        charts = self._charts()
        step = f"Drawing figures for {part}" if part else "Drawing figures"
        for name, chart in progress(charts.items(), step, len(charts)):
            (folder / "figures" / f"{name}.svg").write_bytes(chart.svg)
            (folder / "figures" / f"{name}.png").write_bytes(chart.png)
        (folder / "report.html").write_text(self.html(), encoding="utf-8")
        for name, table in self.tables.items():
            if not name.startswith(PRIVATE):
                _write_table(table, folder / f"{name}.csv")
        if self.model is not None:
            self.model.save(folder / "model")
        if self.folds is not None:
            self.folds.save(folder / "folds")
        for name, further in self.parts.items():
            further._write(folder / name, name)
        found = {"resolved": self.resolved, "result": {"title": self.title, "summary": self.summary}}
        (folder / STUDY_FILE).write_text(tomli_w.dumps(self.record | found), encoding="utf-8")

    def _write_private(self, folder: Path) -> None:
        """These come last, so that a run which is killed has hardly ever begun them."""
        for name, table in self.tables.items():
            if name.startswith(PRIVATE):
                _write_table(table, folder / f"{name}.csv")
        for name, further in self.parts.items():
            further._write_private(folder / name)

    def _charts(self) -> dict[str, Chart]:
        charts: dict[str, Chart] = {}
        for block in (block for section in self.sections for block in section.blocks if isinstance(block, Chart)):
            name = slug(block.name)
            charts[f"{name}-{len(charts) + 1}" if name in charts else name] = block
        return charts

    def __getattr__(self, name: str) -> pd.DataFrame:
        for path, table in self.__dict__.get("tables", {}).items():
            if path.rpartition("/")[2] == name:
                return table
        raise AttributeError(f"This result has no {name!r}. See its `tables`.")

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"- {line}" for line in self.summary)])

    def _repr_html_(self) -> str:
        return f'<iframe sandbox style="width:100%;height:44rem;border:0" srcdoc="{html.escape(self.html())}"></iframe>'


@contextmanager
def claimed_folder(folder: str | os.PathLike[str], *fingerprints: str) -> Iterator[Output]:
    """Lock a study's folder. It must be new or empty, or hold an earlier run with one of the `fingerprints`."""
    folder = Path(folder)
    nearest = next(place for place in (folder, *folder.resolve().parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another `out`.")
    with claimed(folder, "study") as output:
        if folder.exists() and contents(folder) and _fingerprint_in(folder) not in fingerprints:
            raise InputError(
                f"The folder {folder} holds another study, with other data or settings. Choose a new one with `out`."
            )
        yield output


def _fingerprint_in(folder: Path) -> str | None:
    try:
        return tomllib.loads((folder / STUDY_FILE).read_text(encoding="utf-8-sig")).get("fingerprint")
    except (FileNotFoundError, ValueError):
        raise InputError(f"The folder {folder} holds other files. Choose a new or empty one with `out`.") from None


def _write_table(table: pd.DataFrame, file: Path) -> None:
    file.parent.mkdir(exist_ok=True)
    write_blocks([table], file)
