"""Which reports to label next."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.data.labels import Label, parse_label
from nlp_toolkit.data.reports import text_fingerprints
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.mentions import Name, mentioned, names_of
from nlp_toolkit.models.phrase.fit import NAME_START, Learner
from nlp_toolkit.models.phrase.model import Phrase
from nlp_toolkit.models.task import Task, at_most
from nlp_toolkit.text.corpus import NO_SCREEN, Corpus, as_texts, build_corpus
from nlp_toolkit.text.language import Rules, load_rules

CANDIDATES = 6000  # reports drawn at random to choose among, which keeps a refit quick
NAMED_CANDIDATES = 1500  # further reports that name the finding, which a rare one needs
NAME_LETTERS = 5  # the start of a word, which its inflections share
# A report is as typical as it is like its nearest few in a sample.
TYPICAL_SAMPLE = 600
TYPICAL_NEIGHBOURS = 10
# In the search for a class, beside a weight of 1 for being unlike the reports read so far.
NAME_WEIGHT = 2
TYPICAL_WEIGHT = 0.5
IGNORE_NAME_EVERY = 5  # turns, because the reports may use another word for it
REPEAT_PENALTY = 1e6  # outweighs all else, so a text that was read comes only when no other is left


def choose_next(
    texts: Any, y: Any, n: int = 5, *, keywords: Sequence[str] = (), language: str = "en", seed: int = 0
) -> Ints:
    """Choose the unlabelled reports whose labels would teach a model the most.

    Labels chosen this way may train a model, and must never test one.

    Parameters
    ----------
    texts : sequence of str
        Every report, labelled or not.
    y : pandas.Series
        The labels so far, one for each text and missing where unlabelled. Name it after the finding: until each
        class has an example, that name guides the search.
    n : int, default 5
        How many reports to choose.
    keywords : list of str, optional
        Other words for the finding.
    language : str, default "en"
        The reports' language.
    seed : int, default 0
        Of over 6,000 reports only a sample is considered, which this seed draws.

    Returns
    -------
    numpy.ndarray
        Positions in `texts`, best first. There are fewer than `n` if fewer reports are left.

    Examples
    --------
    >>> import pandas as pd
    >>> import nlp_toolkit as nt
    >>> reports, _ = nt.synthetic_reports(30)
    >>> labels = pd.Series(float("nan"), reports.index, name="edema")
    >>> chosen = nt.choose_next(reports["text"], labels, n=3)
    >>> len(chosen)
    3
    >>> "edema" in reports["text"][chosen[0]].lower()
    True
    """
    texts = tuple(as_texts(texts))
    y = pd.Series(y)
    if len(y) != len(texts) or not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"`y` must have one value for each of the {len(texts)} texts, and `n` must be 1 or more.")
    label = parse_label(y.reset_index(drop=True), str(y.name or ""))
    rules = load_rules(language)
    if len(label.classes) < 2:
        label = replace(label, classes=(*label.classes, ""))
    words = (keywords,) if isinstance(keywords, str) else tuple(keywords)
    rows = np.union1d(_candidates(texts, (label.name, *words), rules, seed), np.flatnonzero(label.codes >= 0))
    corpus = _corpus(tuple(texts[row] for row in rows), rules)
    task = task_for(corpus, np.arange(len(rows)), replace(label, codes=label.codes[rows]), words)
    picks, _ = most_useful(task, n, skipped=np.zeros(0, int))
    return rows[picks]


def task_for(corpus: Corpus, patients: Ints, label: Label, keywords: Sequence[str]) -> Task:
    labelled = np.flatnonzero((label.codes >= 0) & ~corpus.empty)
    unlabelled = np.flatnonzero((label.codes < 0) & ~corpus.empty)
    return Task(corpus, patients, label, labelled, unlabelled=unlabelled, keywords=keywords)


def most_useful(task: Task, n: int, skipped: Ints) -> tuple[Ints, Phrase | None]:
    """Unlabelled rows with distinct texts, best first; and the model, once there is a label.

    Until every class has an example, they are reports that name the missing class or are unlike those read so far.
    From then on, they are those that the model is least sure of.
    """
    corpus = task.corpus
    every = np.arange(len(corpus))
    learner = Learner(task)
    model = Phrase.of(learner, task.rows, named=False) if len(task.rows) else None
    doubt = _doubt(model.scores(corpus, every)) if model else np.zeros(len(corpus))

    read = np.union1d(task.rows, skipped)
    is_free = ~corpus.empty & ~np.isin(every, read)
    text_number = corpus.derive("same text", lambda: pd.factorize(text_fingerprints(corpus.texts))[0])
    is_repeat = np.isin(text_number, text_number[read])

    classes = np.arange(len(task.label.classes))
    missing = np.setdiff1d(classes, task.label.codes[task.rows])[::-1]  # the positive class first
    search = _Search(learner, every, read) if len(missing) else None
    # A class that may never turn up must not take every turn, once there are two to tell apart.
    search_every = 1 if len(classes) - len(missing) < 2 else 2

    picks = []
    for turn in range(min(n, is_free.sum())):
        if search and turn % search_every == 0:
            searches_so_far = turn // search_every
            wanted = missing[searches_so_far % len(missing)]
            value = search.promise(wanted, by_name=(turn + 1) % IGNORE_NAME_EVERY != 0)
        else:
            value = doubt
        value = value - np.where(is_repeat, REPEAT_PENALTY, 0.0)
        pick = int(np.where(is_free, value, -np.inf).argmax())
        picks.append(pick)
        is_free[pick] = False
        is_repeat |= text_number == text_number[pick]
        if search:
            search.mark_read(pick)
    return np.array(picks, int), model


def _doubt(scores: Floats) -> Floats:
    """The second class's score less the best one's, which is highest where the two are close."""
    if scores.shape[1] == 1:
        scores = np.c_[scores, -scores]
    ordered = np.sort(scores)
    return ordered[:, -2] - ordered[:, -1]


class _Search:
    """The search for a class that has no example yet. Reports are alike as far as their topics are."""

    def __init__(self, learner: Learner, every: Ints, read: Ints) -> None:
        self._learner = learner
        self._topics = learner.topics.place(learner.topics.words(learner.corpus, every))[0]
        likeness_to_sample = self._topics @ self._topics[at_most(every, TYPICAL_SAMPLE, 0)].T
        self._typicality = np.sort(likeness_to_sample)[:, -TYPICAL_NEIGHBOURS:].mean(axis=1)
        self._likeness_to_read = (self._topics @ self._topics[read].T).max(axis=1, initial=0)

    def promise(self, wanted: int, by_name: bool) -> Floats:
        """High for a report that names the class, is unlike any that was read, and is not an oddity."""
        names_class = mentioned(self._learner.corpus, self._learner.names[wanted]) @ NAME_START
        name_weight = NAME_WEIGHT if by_name else 0
        return name_weight * names_class - self._likeness_to_read + TYPICAL_WEIGHT * self._typicality

    def mark_read(self, row: int) -> None:
        self._likeness_to_read = np.maximum(self._likeness_to_read, self._topics @ self._topics[row])


def rows_with_names(texts: pd.Series, names: list[Name], seed: int) -> Ints:
    """A sample of the reports that seem to hold every word of a name. No tokenising, so it is quick on any number."""
    found = np.zeros(len(texts), bool)
    for name in names:
        rows = np.flatnonzero(~found)
        for word in sorted(name, key=len, reverse=True):
            remaining = texts if len(rows) == len(texts) else texts.iloc[rows]
            rows = rows[remaining.str.contains(word[:NAME_LETTERS], case=False, regex=False).to_numpy()]
        found[rows] = True
    return at_most(np.flatnonzero(found), NAMED_CANDIDATES, seed)


@lru_cache(1)
def _candidates(texts: tuple[str, ...], phrases: tuple[str, ...], rules: Rules, seed: int) -> Ints:
    drawn = at_most(np.arange(len(texts)), CANDIDATES, seed)
    if len(drawn) == len(texts):
        return drawn
    return np.union1d(drawn, rows_with_names(pd.Series(texts, dtype="str"), names_of(phrases, rules), seed))


@lru_cache(1)
def _corpus(texts: tuple[str, ...], rules: Rules) -> Corpus:
    """The model that chooses is never saved or shown, so identifiers need not be found."""
    return build_corpus(texts, rules, NO_SCREEN)
