"""Who reads what next. Nothing here waits for a model."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from threading import Event, RLock
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Floats, Ints
from nlp_toolkit.data.sources import GUIDED, RANDOM
from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.guide import Advice, Spans
from nlp_toolkit.labelling.project import ADJUDICATED, UNSURE, Entry, Project, Verdicts, verdicts

MIXED = "mixed"  # guided and random reports in turn
MODES = (MIXED, GUIDED, RANDOM, ADJUDICATED)
# By row and stream: who has opened that report, and how many labels each has given it.
_Readers = dict[tuple[int, str], Counter[str]]


@dataclass(frozen=True)
class _Reading:
    row: int
    stream: str
    marks: dict[str, Spans]  # by label
    resumed: bool = False  # by undoing


def random_order(patients: pd.Series, ids: pd.Series, seed: int) -> tuple[Ints, Floats]:
    """Rows in the order of the random stream, patient by patient; and a number from 0 to 1 for each row's patient.

    Both come from hashes, so they do not depend on the order of the file or on what has been labelled.
    """
    hashes = b"".join(
        hashlib.blake2b(f"{seed}:{patient}".encode(), digest_size=16).digest() for patient in patients.tolist()
    )
    place, lot = np.frombuffer(hashes, "<u8").reshape(-1, 2).T
    id_rank = pd.factorize(ids, sort=True)[0]
    order = np.lexsort((id_rank, place))
    return order, lot / 2**64


class Session:
    def __init__(
        self,
        project: Project,
        reports: pd.DataFrame,
        labels: dict[str, list[str]],
        exported: list[str],
        order: Ints,
        shared: Bools,
    ) -> None:
        """`order` is the random stream, `shared` flags the reports that every rater reads, and `exported` are
        all labels that the project has had."""
        self.project = project
        self.labels = labels
        self.order = order
        self.watchers: list[Event] = []  # set whenever an answer is given or undone
        self.advice: dict[str, Advice] = {}
        self._exported = exported
        self._shared = shared
        self._ids = reports["report_id"].tolist()
        self._texts = reports["text"]
        self._rows = {report: row for row, report in enumerate(self._ids)}
        self._entries = project.entries()
        self._lock = RLock()
        self._exporting = RLock()
        self._reading: dict[str, _Reading] = {}

    def entries(self) -> list[Entry]:
        with self._lock:
            return list(self._entries)

    def show(self, rater: str, mode: str) -> dict[str, Any]:
        """The question that `rater` should answer now. Other raters' answers appear only in adjudication."""
        with self._lock:
            said = verdicts(self._entries)
            reading = self._reading.pop(rater, None)
            if reading is None or not self._goes_on(reading, rater, mode, said):
                reading = self._next(rater, mode, said)
            disputes = sum(1 for verdict in said.values() if verdict.disputed)
            page = {"progress": self._progress(said), "disputes": disputes}
            if reading is None:
                return page
            self._reading[rater] = reading
            return page | self._question(reading, rater, said)

    def answer(self, rater: str, report: str, label: str, value: str) -> None:
        """An answer to anything but the question on show, as from a second window, is refused."""
        with self._lock:
            reading = self._reading.get(rater)
            if reading is None or not self._is_asked(reading, rater, report, label, value):
                raise InputError(
                    "That question is no longer open, so the answer was not saved. Here is the current one."
                )
            self._entries.append(self.project.add(report, rater, label, value, reading.stream))
        self._announce()

    def undo(self, rater: str) -> None:
        """Take back the rater's last answer, and return to its question."""
        with self._lock:
            given = [entry for entry in self._entries if entry.rater == rater and entry.label in self.labels]
            if not given:
                return
            last = given[-1]
            self.project.undo(last)
            self._entries.remove(last)
            row = self._rows[last.report_id]
            self._reading[rater] = _Reading(row, last.stream, self._marks(row, last.stream), resumed=True)
        self._announce()

    def export(self) -> None:
        with self._exporting:
            self.project.export(self.entries(), self._exported)

    def _announce(self) -> None:
        for watcher in self.watchers:
            watcher.set()

    def _question(self, reading: _Reading, rater: str, said: Verdicts) -> dict[str, Any]:
        report = self._ids[reading.row]
        label = self._open_labels(reading, rater, said)[0]
        text = self._texts.iloc[reading.row]
        cuts = [0, *(cut for span in reading.marks.get(label, ()) for cut in span), len(text)]
        votes = said[report, label].votes if reading.stream == ADJUDICATED else {}
        return {
            "report": report,
            "label": label,
            "stream": reading.stream,
            "classes": self.labels[label],
            "pieces": [text[start:end] for start, end in pairwise(cuts)],  # odd ones are marked
            "votes": list(votes.items()),
        }

    def _is_asked(self, reading: _Reading, rater: str, report: str, label: str, value: str) -> bool:
        if self._ids[reading.row] != report:
            return False
        if label not in self._open_labels(reading, rater, verdicts(self._entries)):
            return False
        return value in (*self.labels[label], UNSURE)

    def _goes_on(self, reading: _Reading, rater: str, mode: str, said: Verdicts) -> bool:
        """A report stays until it is finished. A change of mode drops it only if it was not begun."""
        if not self._open_labels(reading, rater, said):
            return False
        streams = (GUIDED, RANDOM) if mode == MIXED else (mode,)
        return reading.stream in streams or reading.resumed or bool(self._answered_labels(reading, rater))

    def _answered_labels(self, reading: _Reading, rater: str) -> set[str]:
        key = (self._ids[reading.row], rater, reading.stream)
        return {entry.label for entry in self._entries if (entry.report_id, entry.rater, entry.stream) == key}

    def _open_labels(self, reading: _Reading, rater: str, said: Verdicts) -> list[str]:
        if reading.stream == ADJUDICATED:
            keys = {label: (self._ids[reading.row], label) for label in self.labels}
            return [label for label, key in keys.items() if key in said and said[key].disputed]
        answered = self._answered_labels(reading, rater)
        return [label for label in self.labels if label not in answered]

    def _next(self, rater: str, mode: str, said: Verdicts) -> _Reading | None:
        if mode == ADJUDICATED:
            return self._next_dispute(said)
        readers = self._readers()
        finished: Counter[str] = Counter()  # this rater's reports, by stream
        for (row, stream), labels_given in readers.items():
            if rater in labels_given:
                if labels_given[rater] < len(self.labels):
                    return _Reading(row, stream, self._marks(row, stream))
                finished[stream] += 1

        guided_row = self._next_guided(readers, finished[GUIDED])
        random_row = self._next_random(readers, rater)
        guided_is_due = finished[GUIDED] <= finished[RANDOM] or random_row is None
        wants_guided = mode == GUIDED or (mode == MIXED and guided_is_due)
        if wants_guided and guided_row is not None:
            return _Reading(guided_row, GUIDED, self._marks(guided_row, GUIDED))
        return None if random_row is None else _Reading(random_row, RANDOM, {})

    def _readers(self) -> _Readers:
        readers: _Readers = {}
        for entry in self._entries:
            if entry.stream != ADJUDICATED and entry.label in self.labels:
                readers.setdefault((self._rows[entry.report_id], entry.stream), Counter())[entry.rater] += 1
        for rater, reading in self._reading.items():  # on someone's screen, and perhaps not yet answered
            readers.setdefault((reading.row, reading.stream), Counter()).setdefault(rater, 0)
        return readers

    def _next_dispute(self, said: Verdicts) -> _Reading | None:
        for (report, label), verdict in said.items():
            if verdict.disputed and label in self.labels:
                return _Reading(self._rows[report], ADJUDICATED, {})
        return None

    def _next_guided(self, readers: _Readers, guided_so_far: int) -> int | None:
        """The labels take turns to choose a report that nobody has opened."""
        by_label = list(self.advice.values())
        if not by_label:
            return None
        turn = guided_so_far % len(by_label)
        for advice in by_label[turn:] + by_label[:turn]:
            for row in advice.picks:
                if (row, GUIDED) not in readers and (row, RANDOM) not in readers:
                    return row
        return None

    def _next_random(self, readers: _Readers, rater: str) -> int | None:
        """A report that was guided is not skipped: that would take the interesting ones out of the sample."""
        for row in self.order:
            opened_by = readers.get((row, RANDOM), ())
            if not opened_by or (self._shared[row] and rater not in opened_by):
                return int(row)
        return None

    def _marks(self, row: int, stream: str) -> dict[str, Spans]:
        """Only guided reports get hints."""
        if stream != GUIDED:
            return {}
        return {label: advice.marks.get(row, []) for label, advice in self.advice.items()}

    def _progress(self, said: Verdicts) -> list[dict[str, Any]]:
        counts = Counter((label, verdict.source if verdict.value else "open") for (_, label), verdict in said.items())
        return [
            {"label": label, "accuracy": self.advice[label].accuracy if label in self.advice else ""}
            | {kind: counts[label, kind] for kind in (GUIDED, RANDOM, "open")}
            for label in self.labels
        ]
