"""What a report says of a finding in so many words: that it is there, that it is not, or that it may be."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nlp_toolkit.data.labels import Label
from nlp_toolkit.data.positive import denies
from nlp_toolkit.features.mentions import Name, matching_stems, names_of
from nlp_toolkit.features.ngrams import Ngrams
from nlp_toolkit.features.terms import terms_of
from nlp_toolkit.features.vocabulary import allowed_terms
from nlp_toolkit.models.task import Task
from nlp_toolkit.text.corpus import Corpus
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.lexicon import ABSENT, PRESENT, UNCERTAIN

Array = np.ndarray
MOST_TELLING_WORDS = 5
FEWEST_TOLD = 3  # positive reports that assert a telling word
LEAST_SHARE_TOLD = 0.3  # and their share of all; a rarer word more often names a companion finding
TELLING = 0.25  # reports that assert such a word are negative at most this often, compared with all reports
SHORTEST_TELLING = 3  # letters, which leaves out "a" and "cm"
SHORTEST_PREFIX = 5  # letters that a word must share with a name to be another form of it


class Said(NamedTuple):
    """For each report, how any of a class's names occurs in it."""

    present: Array
    absent: Array
    uncertain: Array
    both_ways: Array  # one and the same name is present and absent


def class_names(label: Label, keywords: Sequence[str], rules: Rules) -> tuple[list[list[Name]], list[Name]]:
    """Each class's names, and further words that only hint at which phrases matter."""
    own = names_of([label.name, *keywords], rules)
    if label.yes_no:
        return [[], own], []
    if len(label.reported) == 1 and denies(*(name.casefold() for name in label.classes)):  # No edema, Edema
        return [[], own + names_of([label.classes[1]], rules)], []
    spoken = [f"{label.name} {name}" if name.isdigit() else name for name in label.classes]
    return [names_of([name], rules) for name in spoken], own


def telling_words(task: Task) -> list[Name]:
    """The words with which reports assert the finding, as the labels show: effusion, for pleural_effusion."""
    corpus = task.corpus
    asserted = corpus.derive("asserted stems", lambda: _asserted_stems(corpus))[task.rows]
    positive = task.label.codes[task.rows] == 1
    with_finding = positive @ asserted
    without = ~positive @ asserted
    negative_share = (without + 0.5) / (with_finding + without + 1)
    common = with_finding >= max(FEWEST_TOLD, LEAST_SHARE_TOLD * positive.sum())
    telling = common & (negative_share <= TELLING * (~positive).mean())
    allowed = allowed_terms(corpus, Ngrams(1), task.rows, task.patients).columns
    stems = corpus.stem[terms_of(corpus, Ngrams(1)).first[allowed]]
    stems = np.array([stem for stem in stems[telling[stems]] if len(corpus.stems[stem]) >= SHORTEST_TELLING], int)
    commonest = stems[np.argsort(-with_finding[stems], kind="stable")]
    return [[stem] for stem in corpus.stems[commonest[:MOST_TELLING_WORDS]]]


def what_is_said(corpus: Corpus, names: Sequence[Name]) -> Said:
    said = Said(*np.zeros((len(Said._fields), len(corpus)), bool))
    for tokens in naming_tokens(corpus, names):
        asserts = np.zeros((UNCERTAIN + 1, len(corpus)), bool)
        asserts[corpus.assertion[tokens], corpus.report_of(tokens)] = True
        said.present[asserts[PRESENT]] = True
        said.absent[asserts[ABSENT]] = True
        said.uncertain[asserts[UNCERTAIN]] = True
        said.both_ways[asserts[PRESENT] & asserts[ABSENT]] = True
    return said


def naming_tokens(corpus: Corpus, names: Sequence[Name]) -> list[Array]:
    """For each name, its words wherever one sentence says the same of them all: present, absent or uncertain."""

    def compute() -> list[Array]:
        forms = {word: matching_stems(corpus, _other_forms(word)) for name in names for word in name}
        candidates = np.flatnonzero(np.any(list(forms.values()), axis=0).take(corpus.stem))
        candidates = candidates[corpus.assertion[candidates] <= UNCERTAIN]
        statement = corpus.report_of(candidates) << 32 | corpus.sentence[candidates] << 2 | corpus.assertion[candidates]
        found = []
        for name in names:
            is_word = [forms[word][corpus.stem[candidates]] for word in name]
            whole = np.all([np.isin(statement, statement[own]) for own in is_word], axis=0)
            found.append(candidates[whole & np.any(is_word, axis=0)])
        return found

    return corpus.derive(("naming", *map(tuple, names)), compute) if names else []


def _other_forms(stem: str) -> str:
    """Scoliosis finds scoliotic and dextroscoliosis, and cardiomegaly does not find cardiopulmonary."""
    if not stem.isalpha() or len(stem) < SHORTEST_PREFIX:
        return f"^{re.escape(stem)}$"
    prefix = stem[: max(SHORTEST_PREFIX, len(stem) - 2)]
    return prefix if len(prefix) > SHORTEST_PREFIX else f"^{prefix}"


def _asserted_stems(corpus: Corpus) -> csr_array:
    """Reports by stems: 1 where the report asserts that stem."""
    tokens = np.flatnonzero(corpus.assertion == PRESENT)
    parts = (np.ones(len(tokens), np.float32), corpus.stem[tokens], tokens.searchsorted(corpus.bounds))
    table = csr_array(parts, (len(corpus), len(corpus.stems)))
    table.sum_duplicates()
    return table.sign()
