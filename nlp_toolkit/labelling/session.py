"""Who reads what next. Nothing here waits for a model."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from threading import Event, RLock
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.sources import GUIDED, RANDOM
from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.guide import Advice
from nlp_toolkit.labelling.project import ADJUDICATED, UNSURE, Entry, Project, verdicts

MODES = ("mixed", GUIDED, RANDOM, ADJUDICATED)


@dataclass(frozen=True)
class _Reading:
    row: int
    stream: str
    marks: dict[str, list[tuple[int, int]]]  # by label
    resumed: bool = False  # by undoing


def random_order(patients: pd.Series, ids: pd.Series, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows in the order of the random stream, patient by patient; and a number from 0 to 1 for each row's patient.

    Both come from hashes, so they do not depend on the order of the file or on what has been labelled.
    """
    hashes = b"".join(
        hashlib.blake2b(f"{seed}:{patient}".encode(), digest_size=16).digest() for patient in patients.tolist()
    )
    place, lot = np.frombuffer(hashes, "<u8").reshape(-1, 2).T
    return np.lexsort((pd.factorize(ids, sort=True)[0], place)), lot / 2**64


class Session:
    def __init__(
        self,
        project: Project,
        reports: pd.DataFrame,
        labels: dict[str, list[str]],
        exported: list[str],
        order: np.ndarray,
        shared: np.ndarray,
    ) -> None:
        """`order` is the random stream, `shared` flags the reports that every rater reads, and `exported` are
        all labels that the project has had."""
        self.project, self.labels, self.order, self._exported = project, labels, order, exported
        self.watchers: list[Event] = []  # set whenever an answer is given or undone
        self.advice: dict[str, Advice] = {}
        self._ids, self._texts, self._shared = reports["report_id"].tolist(), reports["text"], shared
        self._rows = {report: row for row, report in enumerate(self._ids)}
        self._entries, self._lock, self._exporting = project.entries(), RLock(), RLock()
        self._reading: dict[str, _Reading] = {}

    def entries(self) -> list[Entry]:
        with self._lock:
            return list(self._entries)

    def show(self, rater: str, mode: str) -> dict[str, Any]:
        """The question that `rater` should answer now. Other raters' answers appear only in adjudication."""
        with self._lock:
            said, reading = verdicts(self._entries), self._reading.pop(rater, None)
            fits = reading and (reading.stream == mode or mode == "mixed" and reading.stream != ADJUDICATED)
            if not (reading and self._open(reading, rater, said) and (fits or self._begun(reading, rater))):
                reading = self._next(rater, mode, said)
            page = {"progress": self._progress(said), "disputes": sum(one.disputed for one in said.values())}
            if reading is None:
                return page
            self._reading[rater], report = reading, self._ids[reading.row]
            label, text = self._open(reading, rater, said)[0], self._texts.iloc[reading.row]
            cuts = [0, *(cut for span in reading.marks.get(label, ()) for cut in span), len(text)]
            votes = said[report, label].votes if reading.stream == ADJUDICATED else {}
            return page | {
                "report": report,
                "label": label,
                "stream": reading.stream,
                "classes": self.labels[label],
                "pieces": [text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)],  # odd ones are marked
                "votes": list(votes.items()),
            }

    def answer(self, rater: str, report: str, label: str, value: str) -> None:
        """An answer to anything but the question on show, as from a second window, is refused."""
        with self._lock:
            reading = self._reading.get(rater)
            asked = (
                reading
                and self._ids[reading.row] == report
                and label in self._open(reading, rater, verdicts(self._entries))
            )
            if not reading or not asked or value not in (*self.labels[label], UNSURE):
                raise InputError(
                    "That question is no longer open, so the answer was not saved. Here is the current one."
                )
            self._entries.append(self.project.add(report, rater, label, value, reading.stream))
        self._announce()

    def undo(self, rater: str) -> None:
        """Take back the rater's last answer, and return to its question."""
        with self._lock:
            last = next(
                (entry for entry in reversed(self._entries) if entry.rater == rater and entry.label in self.labels),
                None,
            )
            if last is None:
                return
            self.project.undo(last)
            self._entries.remove(last)
            row = self._rows[last.report_id]
            self._reading[rater] = _Reading(row, last.stream, self._marks(row) if last.stream == GUIDED else {}, True)
        self._announce()

    def export(self) -> None:
        with self._exporting:
            self.project.export(self.entries(), self._exported)

    def _announce(self) -> None:
        for watcher in self.watchers:
            watcher.set()

    def _own(self, reading: _Reading, rater: str) -> set[str]:
        key = (self._ids[reading.row], rater, reading.stream)
        return {entry.label for entry in self._entries if (entry.report_id, entry.rater, entry.stream) == key}

    def _begun(self, reading: _Reading, rater: str) -> bool:
        return reading.resumed or bool(self._own(reading, rater))

    def _open(self, reading: _Reading, rater: str, said: dict) -> list[str]:
        if reading.stream == ADJUDICATED:
            keys = {label: (self._ids[reading.row], label) for label in self.labels}
            return [label for label, key in keys.items() if key in said and said[key].disputed]
        answered = self._own(reading, rater)
        return [label for label in self.labels if label not in answered]

    def _next(self, rater: str, mode: str, said: dict) -> _Reading | None:
        if mode == ADJUDICATED:
            disputed = (report for (report, label), one in said.items() if one.disputed and label in self.labels)
            return next((_Reading(self._rows[report], ADJUDICATED, {}) for report in disputed), None)
        read: dict[tuple[int, str], Counter[str]] = {}  # how many labels each rater has given
        for entry in self._entries:
            if entry.stream != ADJUDICATED and entry.label in self.labels:
                read.setdefault((self._rows[entry.report_id], entry.stream), Counter())[entry.rater] += 1
        for other, reading in self._reading.items():
            read.setdefault((reading.row, reading.stream), Counter())[other] += 0
        own = [(key, given[rater]) for key, given in read.items() if rater in given]
        if unfinished := next((key for key, given in own if given < len(self.labels)), None):
            return _Reading(*unfinished, self._marks(unfinished[0]) if unfinished[1] == GUIDED else {})

        done = Counter(stream for (_, stream), _ in own)
        advice, turn = list(self.advice.values()), done[GUIDED] % max(len(self.advice), 1)
        picks = (row for one in advice[turn:] + advice[:turn] for row in one.picks)
        guided = next((row for row in picks if (row, GUIDED) not in read and (row, RANDOM) not in read), None)
        # A report that was guided is not skipped here: that would take the interesting ones out of the sample.
        raters = ((row, read.get((row, RANDOM), ())) for row in self.order)
        drawn = next((int(row) for row, who in raters if not who or self._shared[row] and rater not in who), None)
        if guided is not None and (
            mode == GUIDED or mode == "mixed" and (done[GUIDED] <= done[RANDOM] or drawn is None)
        ):
            return _Reading(guided, GUIDED, self._marks(guided))
        return None if drawn is None else _Reading(drawn, RANDOM, {})

    def _marks(self, row: int) -> dict[str, list[tuple[int, int]]]:
        return {label: advice.marks.get(row, []) for label, advice in self.advice.items()}

    def _progress(self, said: dict) -> list[dict[str, Any]]:
        counts = Counter((label, one.source if one.value else "open") for (_, label), one in said.items())
        return [
            {"label": label, "accuracy": self.advice[label].accuracy if label in self.advice else ""}
            | {kind: counts[label, kind] for kind in (GUIDED, RANDOM, "open")}
            for label in self.labels
        ]
