"""Words and nearby pairs of words, kept apart by what the report asserts of them."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from nlp_toolkit.features.terms import MIX, Occurrences, stem_keys
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
MARKS = ("", "(absent)", "(uncertain)", "(history)")  # the last also covers hypothetical and family
WINDOW = 4
_FRACTION, _CODE_PART = re.compile(r"(\d{1,3})/(\d{1,3})"), re.compile(r"[^\W\d]\d+")


@dataclass(frozen=True)
class Phrases:
    """Each stem, and each pair in either order within WINDOW tokens of one sentence."""

    def find(self, corpus: Corpus, bounds: Array) -> Occurrences:
        context = (corpus.stem, corpus.sentence, corpus.assertion, corpus.identifier)
        return Occurrences(*_find(stem_keys(corpus), *context, bounds))

    def words(self, corpus: Corpus, first: Array, last: Array) -> Array:
        return np.stack([corpus.stem[first], np.where(last > first, corpus.stem[last], -1)], axis=1)

    def marks(self, corpus: Corpus, first: Array, last: Array) -> Array:
        return np.minimum(np.maximum(corpus.assertion[first], corpus.assertion[last]), len(MARKS) - 1)


def with_pieces(corpus: Corpus) -> Corpus:
    """Each code is followed by its parts (pT3aN1: t3, n1), and each fraction by its kind (0/n or k/n)."""

    def compute() -> Corpus:
        pieces = list(map(_pieces, corpus.stems))
        counts = np.fromiter(map(len, pieces), np.int64, len(pieces))
        number, stems = pd.factorize(np.r_[corpus.stems, np.fromiter(chain.from_iterable(pieces), object)])
        table = np.full((len(pieces), 1 + counts.max(initial=0)), -1, np.int32)
        table[:, 0] = number[: len(pieces)]
        table[:, 1:][np.arange(table.shape[1] - 1) < counts[:, None]] = number[len(pieces) :]
        stem, source = _expand(corpus.stem, table)
        columns = ("start", "end", "sentence", "section", "assertion", "ordinary", "identifier", "suspect")
        bounds = source.searchsorted(corpus.bounds.astype(np.int32))
        copied = {name: getattr(corpus, name).take(source) for name in columns}
        return replace(corpus, stems=stems, bounds=bounds, stem=stem, **copied)

    return corpus.derive("pieces", compute)


@lru_cache(2**17)
def _pieces(stem: str) -> list[str]:
    if fraction := _FRACTION.fullmatch(stem):
        some, whole = map(int, fraction.groups())
        return [] if some > whole else ["k/n" if some else "0/n"]
    return [part for part in _CODE_PART.findall(stem)[:4] if part != stem]


@kernel()
def _expand(stem: Array, table: Array) -> tuple[Array, Array]:
    count = 0
    expanded, source = np.empty(len(stem) * table.shape[1], np.int32), np.empty(len(stem) * table.shape[1], np.int32)
    for i in range(len(stem)):
        for piece in table[stem[i]]:
            if piece < 0:
                break
            expanded[count], source[count] = piece, i
            count += 1
    return expanded[:count], source[:count]


@kernel()
def _find(keys: Array, stem: Array, sentence: Array, assertion: Array, identifier: Array, bounds: Array) -> tuple:
    most = (bounds[-1] - bounds[0]) * (WINDOW + 1)
    key, first, last = np.empty(most, np.uint64), np.empty(most, np.int32), np.empty(most, np.int32)
    touched, ends, count = np.empty(most, np.bool_), np.zeros(len(bounds), np.int64), 0
    for report in range(len(bounds) - 1):
        for i in range(bounds[report], bounds[report + 1]):
            for j in range(i, min(i + WINDOW + 1, bounds[report + 1])):
                if sentence[j] != sentence[i]:
                    break
                one, other = keys[stem[i]], keys[stem[j]]
                words = one if i == j else min(one, other) * MIX + max(one, other)
                key[count] = words * MIX + np.uint64(min(max(assertion[i], assertion[j]), len(MARKS) - 1))
                first[count], last[count], touched[count] = i, j, identifier[i] or identifier[j]
                count += 1
        ends[report + 1] = count
    return key[:count], first[:count], last[:count], touched[:count], ends
