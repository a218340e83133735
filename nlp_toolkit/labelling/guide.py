"""What the model has to say to the review page: what to read, what to mark, and how well it is doing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints
from nlp_toolkit.data.labels import YES_NO, Label
from nlp_toolkit.data.sources import RANDOM
from nlp_toolkit.features.mentions import is_like, names_of
from nlp_toolkit.io.tables import column_key
from nlp_toolkit.labelling.choose import CANDIDATES, most_useful, rows_with_names, task_for
from nlp_toolkit.labelling.project import Entry, Verdicts, verdicts
from nlp_toolkit.models.phrase.model import Phrase
from nlp_toolkit.models.task import Task
from nlp_toolkit.stats.resampling import wilson
from nlp_toolkit.text.corpus import NO_SCREEN, Corpus, build_corpus
from nlp_toolkit.text.language import Rules

QUEUE = 12  # reports chosen ahead, so that a reader never waits for a refit
RECENT = 3  # reports that keep their marks after being answered, in case that is undone
MARKED_PHRASES = 3  # more would hide the ones that matter
WEAKEST_MARKED = 0.1  # a phrase's weight; less hardly moves the score
FEWEST_RANDOM = 20  # patients; with fewer, an accuracy says nothing
Spans = list[tuple[int, int]]  # where each mark starts and ends in a text


class Advice(NamedTuple):
    picks: list[int]  # rows of the whole file
    marks: dict[int, Spans]
    accuracy: str


@dataclass(eq=False)
class Guide:
    """It reads a sample of the file: the start of the random stream, and reports that name a finding."""

    rows: Ints
    reports: pd.DataFrame
    classes: dict[str, list[str]]
    keywords: dict[str, list[str]]
    rules: Rules

    @classmethod
    def of(
        cls,
        reports: pd.DataFrame,
        order: Ints,
        entries: list[Entry],
        classes: dict[str, list[str]],
        keywords: dict[str, list[str]],
        rules: Rules,
    ) -> Self:
        answered = reports["report_id"].isin({entry.report_id for entry in entries})
        samples = [order[:CANDIDATES], np.flatnonzero(answered)]
        if len(order) > CANDIDATES:
            for label, label_classes in classes.items():
                names = _names(label, label_classes, keywords, rules)
                samples.append(rows_with_names(reports["text"], names, seed=0))
        rows = np.unique(np.concatenate(samples))
        return cls(rows, reports.filter(["report_id", "patient_id", "text"]).iloc[rows], classes, keywords, rules)

    def __call__(self, entries: list[Entry]) -> dict[str, Advice]:
        said = verdicts(entries)
        place = {report: row for row, report in enumerate(self.reports["report_id"].tolist())}
        patient_ids = self.reports.get("patient_id", self.reports["report_id"])
        patients = pd.factorize(patient_ids.str.casefold())[0]
        read = np.array([place[report] for report, _ in said if report in place], int)
        latest_entries = entries[-RECENT * len(self.classes) :]
        recent = [place[entry.report_id] for entry in latest_entries if entry.report_id in place]
        advice = {}
        for name in self.classes:
            label, guided = self._label(name, said, place)
            task = task_for(self._corpus, patients, label, self.keywords.get(column_key(name), []))
            picks, model = most_useful(task, QUEUE, read)
            shown = np.r_[picks, recent].astype(int)
            marks = dict(zip(self.rows[shown].tolist(), self._marks(name, model, shown), strict=True))
            accuracy = _accuracy(replace(task, train_only=np.flatnonzero(guided)))
            advice[name] = Advice(self.rows[picks].tolist(), marks, accuracy)
        return advice

    @cached_property
    def _corpus(self) -> Corpus:
        return build_corpus(self.reports["text"].tolist(), self.rules, NO_SCREEN)

    def _label(self, name: str, said: Verdicts, place: dict[str, int]) -> tuple[Label, Bools]:
        """The answers so far, and which of them are not from the random stream."""
        classes = self.classes[name]
        codes = np.full(len(place), -1)
        guided = np.zeros(len(place), bool)
        for (report, label), verdict in said.items():
            if label == name and report in place and verdict.value:
                codes[place[report]] = classes.index(verdict.value)
                guided[place[report]] = verdict.source != RANDOM
        return Label(name, tuple(classes), codes), guided

    def _marks(self, label: str, model: Phrase | None, rows: Ints) -> list[Spans]:
        """The finding's name wherever it occurs, negated or not, and the few phrases that weigh most."""
        corpus = build_corpus(self.reports["text"].iloc[rows].tolist(), self.rules)
        spans = [_name_spans(corpus, _names(label, self.classes[label], self.keywords, self.rules))]
        if model:
            spans.append(_phrase_spans(corpus, model))
        return _merged(pd.concat(spans), len(rows))


def _names(label: str, classes: list[str], keywords: dict[str, list[str]], rules: Rules) -> list[list[str]]:
    named_classes = [] if tuple(classes) == YES_NO else classes
    return names_of([label, *keywords.get(column_key(label), []), *named_classes], rules)


def _name_spans(corpus: Corpus, names: list[list[str]]) -> pd.DataFrame:
    words = [word for name in names for word in name if len(word) > 1]
    stem_in_name = np.zeros(len(corpus.stems), bool)
    for word in words:
        stem_in_name = np.logical_or(stem_in_name, is_like(corpus, word))
    tokens = np.flatnonzero(stem_in_name[corpus.stem])
    return pd.DataFrame({"report": corpus.report_of(tokens), "start": corpus.start[tokens], "end": corpus.end[tokens]})


def _phrase_spans(corpus: Corpus, model: Phrase) -> pd.DataFrame:
    first, last, weights, read = model.evidence(corpus)  # `first` and `last` are tokens of the corpus `read`
    spans = pd.DataFrame({"report": read.report_of(first), "start": read.start[first], "end": read.end[last]})
    spans["weight"] = weights.max(axis=1)
    strong = spans[spans["weight"] > WEAKEST_MARKED].sort_values("weight")
    return strong.groupby("report").tail(MARKED_PHRASES).drop(columns="weight")


def _merged(spans: pd.DataFrame, reports: int) -> list[Spans]:
    """Each report's spans in order. Those that overlap, or have only a space between them, become one."""
    marks: list[Spans] = [[] for _ in range(reports)]
    for report, start, end in sorted(spans.to_numpy().tolist()):
        if marks[report]:
            last_start, last_end = marks[report][-1]
            if start <= last_end + 1:
                marks[report][-1] = (last_start, max(end, last_end))
                continue
        marks[report].append((start, end))
    return marks


def _accuracy(task: Task) -> str:
    """On the random stream alone, by cross-validation over patients."""
    fair = np.setdiff1d(task.rows, task.train_only)
    patients = len(np.unique(task.patients[fair]))
    if patients < FEWEST_RANDOM:
        return f"Accuracy appears after random labels for {FEWEST_RANDOM} patients."
    rows, scores = Phrase.fit(task)[1]
    truth = task.label.codes[rows]
    answers = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0
    right = answers == truth
    low, high = wilson(right.mean(), patients)
    words = f"The model is right on {right.mean():.0%} of {len(rows):,} random reports ({low:.0%} to {high:.0%})."
    if task.label.yes_no:
        words += f" It finds {right[truth == 1].sum()} of their {truth.sum()} positives."
    return words
