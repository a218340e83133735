"""A review project's database. It holds ids and answers, and no report text."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nlp_toolkit.data.sources import GUIDED, RANDOM
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.output import contents
from nlp_toolkit.io.writing import write_table

FILE = "review.sqlite"
FORMAT_VERSION = 1
ADJUDICATED = "adjudicated"  # the stream of rulings on disagreements
UNSURE = ""  # an answer that gives no label
WAIT_FOR_LOCK = 30  # seconds, while another rater's answer is written
_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE answers (
    number INTEGER PRIMARY KEY, report_id TEXT NOT NULL, rater TEXT NOT NULL, label TEXT NOT NULL,
    value TEXT NOT NULL, stream TEXT NOT NULL, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INT NOT NULL DEFAULT 0
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Entry(NamedTuple):
    number: int
    report_id: str
    rater: str
    label: str
    value: str
    stream: str  # RANDOM, GUIDED or ADJUDICATED


class Project:
    """Every write is on disk when it returns. Undoing marks a row, and deletes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if folder.exists() and not (folder / FILE).exists() and (not folder.is_dir() or contents(folder)):
            raise InputError(f"{folder} holds other files. Choose a new or empty folder with `project`.")
        folder.mkdir(parents=True, exist_ok=True)
        with self._open() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"The project in {folder} was saved by a newer nlp-toolkit. Upgrade to open it.")
            if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError
            if not version:
                database.executescript(_SCHEMA)

    def setting(self, name: str, value: Any, replace: bool = False) -> Any:
        """The stored value, which becomes `value` if there is none yet."""
        with self._open() as database:
            verb = "REPLACE" if replace else "INSERT OR IGNORE"
            database.execute(f"{verb} INTO settings VALUES (?, ?)", (name, json.dumps(value)))
            (stored,) = database.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
            return json.loads(stored)

    def add(self, report_id: str, rater: str, label: str, value: str, stream: str) -> Entry:
        answer = (report_id, rater, label, value, stream)
        with self._open() as database:
            query = "INSERT INTO answers (report_id, rater, label, value, stream) VALUES (?, ?, ?, ?, ?)"
            return Entry(database.execute(query, answer).lastrowid or 0, *answer)

    def undo(self, entry: Entry) -> None:
        with self._open() as database:
            database.execute("UPDATE answers SET undone = 1 WHERE number = ?", (entry.number,))

    def entries(self) -> list[Entry]:
        with self._open() as database:
            query = f"SELECT {', '.join(Entry._fields)} FROM answers WHERE NOT undone ORDER BY number"
            return [Entry(*row) for row in database.execute(query)]

    def export(self, entries: list[Entry], labels: list[str]) -> None:
        """labels.csv for `train`, and ratings.csv for `agreement` and `feasibility`."""
        final: dict[str, dict[str, str]] = {}
        ratings: dict[tuple[str, str], dict[str, str]] = {}
        for (report, label), verdict in verdicts(entries).items():
            source = Role.SOURCE.column(label)
            final.setdefault(report, {"report_id": report}).update({label: verdict.value, source: verdict.source})
            for rater, value in verdict.votes.items():
                row = ratings.setdefault((report, rater), {"report_id": report, "rater": rater})
                row.update({label: value, source: verdict.source})
        columns = [name for label in labels for name in (label, Role.SOURCE.column(label))]
        write_table(pd.DataFrame(final.values(), columns=["report_id", *columns]), self.folder / "labels.csv")
        write_table(
            pd.DataFrame(ratings.values(), columns=["report_id", "rater", *columns]), self.folder / "ratings.csv"
        )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.folder / FILE, timeout=WAIT_FOR_LOCK)) as database, database:
                yield database
        except sqlite3.Error:
            raise InputError(
                f"{self.folder / FILE} is damaged or cannot be written. Check the disk's space, or restore a copy."
            ) from None


def fingerprint_of(reports: pd.DataFrame) -> str:
    """Of the reports that a project samples, in any order."""
    patients = reports.get("patient_id", reports["report_id"]).str.casefold()
    rows = zip(reports["report_id"].tolist(), patients.tolist(), reports["text"].tolist(), strict=True)
    digests = sorted(hashlib.blake2b("\0".join(row).encode(), digest_size=8).digest() for row in rows)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def began_on_other_reports(folder: Path, reports: pd.DataFrame) -> bool:
    """False where there is no project to ask."""
    address = f"{(folder / FILE).resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            stored = database.execute("SELECT value FROM settings WHERE name = 'reports'").fetchone()
    except sqlite3.Error:
        return False
    return bool(stored) and json.loads(stored[0]) != fingerprint_of(reports)


class Verdict(NamedTuple):
    value: str  # blank where raters were unsure, or disagree and await adjudication
    source: str
    votes: dict[str, str]
    disputed: bool


Verdicts = dict[tuple[str, str], Verdict]  # by report and label


def verdicts(entries: list[Entry]) -> Verdicts:
    """Where a report came up in both streams, the reading without hints counts."""
    streams: dict[tuple[str, str], dict[str, dict[str, str]]] = {}
    for entry in entries:
        by_stream = streams.setdefault((entry.report_id, entry.label), {})
        by_stream.setdefault(entry.stream, {})[entry.rater] = entry.value
    return {question: _verdict(by_stream) for question, by_stream in streams.items()}


def _verdict(by_stream: dict[str, dict[str, str]]) -> Verdict:
    """From each rater's answer to one question, in each stream."""
    source = RANDOM if RANDOM in by_stream else GUIDED
    votes = by_stream.get(source, {})
    rulings = list(by_stream.get(ADJUDICATED, {}).values())
    values = set(votes.values()) - {UNSURE}
    if len(values) == 1:
        (value,) = values
    elif values and rulings:
        value = rulings[-1]
    else:
        value = UNSURE
    return Verdict(value, source, votes, disputed=len(values) > 1 and not rulings)
