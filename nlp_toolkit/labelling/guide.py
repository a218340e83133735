"""What the model has to say to the review page: what to read, what to mark, and how well it is doing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import YES_NO, Label
from nlp_toolkit.data.sources import RANDOM
from nlp_toolkit.features.mentions import is_like, names_of
from nlp_toolkit.io.tables import column_key
from nlp_toolkit.labelling.choose import CANDIDATES, most_useful, naming, task_for
from nlp_toolkit.labelling.project import Entry, verdicts
from nlp_toolkit.models.phrase.model import Phrase
from nlp_toolkit.models.task import Task
from nlp_toolkit.stats.resampling import wilson
from nlp_toolkit.text.corpus import NO_SCREEN, Corpus, build_corpus
from nlp_toolkit.text.language import Rules

Array = np.ndarray
QUEUE, MARKED_PHRASES, FEWEST_RANDOM = 12, 3, 20


class Advice(NamedTuple):
    picks: list[int]  # rows of the whole file
    marks: dict[int, list[tuple[int, int]]]
    accuracy: str


@dataclass(eq=False)
class Guide:
    """It reads a sample of the file: the start of the random stream, and reports that name a finding."""

    rows: Array
    reports: pd.DataFrame
    classes: dict[str, list[str]]
    keywords: dict[str, list[str]]
    rules: Rules

    @classmethod
    def of(
        cls, reports: pd.DataFrame, order: Array, entries: list[Entry], classes: dict[str, list[str]],
        keywords: dict[str, list[str]], rules: Rules,
    ) -> Self:  # fmt: skip
        rows = [order[:CANDIDATES], np.flatnonzero(reports["report_id"].isin({entry.report_id for entry in entries}))]
        guide = cls(rows[0], reports, classes, keywords, rules)
        rows += [naming(reports["text"], guide._names(name), 0) for name in classes if len(order) > CANDIDATES]
        chosen = np.unique(np.concatenate(rows))
        return replace(guide, rows=chosen, reports=reports.filter(["report_id", "patient_id", "text"]).iloc[chosen])

    def __call__(self, entries: list[Entry]) -> dict[str, Advice]:
        said, advice = verdicts(entries), {}
        place = {report: row for row, report in enumerate(self.reports["report_id"].tolist())}
        patients = pd.factorize(self.reports.get("patient_id", self.reports["report_id"]).str.casefold())[0]
        read = np.array([place[report] for report, _ in said if report in place], int)
        for name, classes in self.classes.items():
            codes, guided = np.full(len(place), -1), np.zeros(len(place), bool)
            for (report, label), verdict in said.items():
                if label == name and report in place and verdict.value:
                    codes[place[report]], guided[place[report]] = classes.index(verdict.value), verdict.source != RANDOM
            task = task_for(
                self._corpus, patients, Label(name, tuple(classes), codes), self.keywords.get(column_key(name), [])
            )
            picks, model = most_useful(task, QUEUE, read)
            shown = np.r_[
                picks,
                [place[entry.report_id] for entry in entries[-3 * len(self.classes) :] if entry.report_id in place],
            ].astype(int)
            marks = dict(zip(self.rows[shown].tolist(), self._marks(name, model, shown), strict=True))
            advice[name] = Advice(
                self.rows[picks].tolist(), marks, _accuracy(replace(task, train_only=np.flatnonzero(guided)))
            )
        return advice

    @cached_property
    def _corpus(self) -> Corpus:
        return build_corpus(self.reports["text"].tolist(), self.rules, NO_SCREEN)

    def _names(self, label: str) -> list[list[str]]:
        classes = [] if tuple(self.classes[label]) == YES_NO else self.classes[label]
        return names_of([label, *self.keywords.get(column_key(label), []), *classes], self.rules)

    def _marks(self, label: str, model: Phrase | None, rows: Array) -> list[list[tuple[int, int]]]:
        """The finding's name wherever it occurs, negated or not, and the few phrases that weigh most."""
        corpus = build_corpus(self.reports["text"].iloc[rows].tolist(), self.rules)
        like = [is_like(corpus, word) for name in self._names(label) for word in name if len(word) > 1]
        tokens = np.flatnonzero(np.any([np.zeros(len(corpus.stems)), *like], axis=0)[corpus.stem])
        spans = [
            pd.DataFrame({"report": corpus.report_of(tokens), "start": corpus.start[tokens], "end": corpus.end[tokens]})
        ]
        if model:
            first, last, weights, own = model.evidence(corpus)
            found = pd.DataFrame({"report": own.report_of(first), "start": own.start[first], "end": own.end[last]})
            found = found.assign(weight=weights.max(axis=1)).query("weight > 0.1").sort_values("weight")
            spans.append(found.groupby("report").tail(MARKED_PHRASES).drop(columns="weight"))
        marks: list[list[tuple[int, int]]] = [[] for _ in rows]
        for report, start, end in sorted(pd.concat(spans).to_numpy().tolist()):
            if marks[report] and start <= marks[report][-1][1] + 1:
                start, end = marks[report][-1][0], max(end, marks[report].pop()[1])
            marks[report].append((start, end))
        return marks


def _accuracy(task: Task) -> str:
    """On the random stream alone, by cross-validation over patients."""
    fair = np.setdiff1d(task.rows, task.train_only)
    if (patients := len(np.unique(task.patients[fair]))) < FEWEST_RANDOM:
        return f"Accuracy appears after random labels for {FEWEST_RANDOM} patients."
    rows, scores = Phrase.fit(task)[1]
    truth, answers = task.label.codes[rows], scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0
    low, high = wilson(share := (answers == truth).mean(), patients)
    found = f" It finds {(answers == truth)[truth == 1].sum()} of their {truth.sum()} positives." * task.label.yes_no
    return f"The model is right on {share:.0%} of {len(rows):,} random reports ({low:.0%} to {high:.0%}).{found}"
