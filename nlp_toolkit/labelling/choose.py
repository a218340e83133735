"""Which reports to label next."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import Label, parse_label
from nlp_toolkit.data.reports import text_fingerprints
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.mentions import Name, mentioned, names_of
from nlp_toolkit.models.phrase.fit import NAME_START, Learner
from nlp_toolkit.models.phrase.model import Phrase
from nlp_toolkit.models.task import Task, at_most
from nlp_toolkit.text.corpus import NO_SCREEN, Corpus, as_texts, build_corpus
from nlp_toolkit.text.language import Rules, load_rules

Array = np.ndarray
CANDIDATES, NAMED_CANDIDATES = 6000, 1500


def choose_next(
    texts: Any, y: Any, n: int = 5, *, keywords: Sequence[str] = (), language: str = "en", seed: int = 0
) -> Array:
    """The positions of up to `n` reports whose labels would teach the most.

    `y` is a Series named after the finding, missing where unlabelled. Labels chosen this way may train a model, and
    must never test one.
    """
    texts, y = tuple(as_texts(texts)), pd.Series(y)
    if len(y) != len(texts) or not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"y must have one value for each of the {len(texts)} texts, and n must be 1 or more.")
    label, rules = parse_label(y.reset_index(drop=True), str(y.name or "")), load_rules(language)
    if len(label.classes) < 2:
        label = replace(label, classes=(*label.classes, ""))
    words = (keywords,) if isinstance(keywords, str) else tuple(keywords)
    rows = np.union1d(_candidates(texts, (label.name, *words), rules, seed), np.flatnonzero(label.codes >= 0))
    corpus = _corpus(tuple(texts[row] for row in rows), rules)
    task = task_for(corpus, np.arange(len(rows)), replace(label, codes=label.codes[rows]), words)
    return rows[most_useful(task, n, np.zeros(0, int))[0]]


def task_for(corpus: Corpus, patients: Array, label: Label, keywords: Sequence[str]) -> Task:
    rows, rest = (np.flatnonzero(own & ~corpus.empty) for own in (label.codes >= 0, label.codes < 0))
    return Task(corpus, patients, label, rows, unlabelled=rest, keywords=keywords)


def most_useful(task: Task, n: int, skipped: Array) -> tuple[Array, Phrase | None]:
    """Unlabelled rows with distinct texts, best first; and the model, once there is a label.

    Until every class has an example, they are reports that name the missing class or are unlike those read so far.
    From then on, they are those that the model is least sure of.
    """
    learner, corpus, every = Learner(task), task.corpus, np.arange(len(task.corpus))
    model = Phrase.of(learner, task.rows, named=False) if len(task.rows) else None
    same = corpus.derive("same text", lambda: pd.factorize(text_fingerprints(corpus.texts))[0])
    read = np.union1d(task.rows, skipped)
    free, picks = ~corpus.empty & ~np.isin(every, read), list[int]()
    repeat = np.isin(same, same[read])
    missing = np.setdiff1d(np.arange(len(task.label.classes)), task.label.codes[task.rows])[::-1]
    if model:
        scores = model.scores(corpus, every)
        ordered = np.sort(np.c_[scores, -scores] if scores.shape[1] == 1 else scores)
        doubt = ordered[:, -2] - ordered[:, -1]
    if len(missing):
        topics = learner.topics.place(learner.topics.words(learner.corpus, every))[0]
        typical = np.sort(topics @ topics[at_most(every, 600, 0)].T)[:, -10:].mean(axis=1)
        nearest = (topics @ topics[read].T).max(axis=1, initial=0)
    # A class that may never turn up must not take every turn, once there are two to tell apart.
    searching = 1 if len(task.label.classes) - len(missing) < 2 else 2
    for turn in range(min(n, free.sum())):
        if len(missing) and turn % searching == 0:
            wanted = missing[turn // searching % len(missing)]
            named = mentioned(learner.corpus, learner.names[wanted]) @ NAME_START
            value = 2 * named * (turn % 5 < 4) - nearest + typical / 2
        else:
            value = doubt
        picks.append(int(np.where(free, value - 1e6 * repeat, -np.inf).argmax()))
        free[picks[-1]], repeat = False, repeat | (same == same[picks[-1]])
        if len(missing):
            nearest = np.maximum(nearest, topics @ topics[picks[-1]])
    return np.array(picks, int), model


def naming(texts: pd.Series, names: list[Name], seed: int) -> Array:
    """A sample of the reports that seem to hold every word of a name. No tokenising, so it is quick on any number."""
    found = np.zeros(len(texts), bool)
    for name in names:
        rows = np.flatnonzero(~found)
        for word in sorted(name, key=len, reverse=True):
            own = texts if len(rows) == len(texts) else texts.iloc[rows]
            rows = rows[own.str.contains(word[:5], case=False, regex=False).to_numpy()]
        found[rows] = True
    return at_most(np.flatnonzero(found), NAMED_CANDIDATES, seed)


@lru_cache(1)
def _candidates(texts: tuple[str, ...], phrases: tuple[str, ...], rules: Rules, seed: int) -> Array:
    drawn = at_most(np.arange(len(texts)), CANDIDATES, seed)
    if len(drawn) == len(texts):
        return drawn
    return np.union1d(drawn, naming(pd.Series(texts, dtype="str"), names_of(phrases, rules), seed))


@lru_cache(1)
def _corpus(texts: tuple[str, ...], rules: Rules) -> Corpus:
    """The model that chooses is never saved or shown, so identifiers need not be found."""
    return build_corpus(texts, rules, NO_SCREEN)
