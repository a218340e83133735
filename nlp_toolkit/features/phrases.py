"""Words and nearby pairs of words, kept apart by what the report asserts of them."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints, Keys, Strings
from nlp_toolkit.features.terms import MIX, REMEMBERED_STEMS, Occurrences, stem_keys
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.corpus import TOKEN_COLUMNS, Corpus

MARKS = ("", "(absent)", "(uncertain)", "(history)")  # in the order of the assertions
LAST_MARK = len(MARKS) - 1  # it also covers hypothetical and family
WINDOW = 4  # tokens; a finding and its qualifier are seldom further apart
MOST_CODE_PARTS = 4  # enough for a stage; a longer code is a serial number
_FRACTION = re.compile(r"(\d{1,3})/(\d{1,3})")
_CODE_PART = re.compile(r"[^\W\d]\d+")


@dataclass(frozen=True)
class Phrases:
    """Each stem, and each pair in either order within WINDOW tokens of one sentence."""

    def find(self, corpus: Corpus, bounds: Ints) -> Occurrences:
        found = _find(stem_keys(corpus), corpus.stem, corpus.sentence, corpus.assertion, corpus.identifier, bounds)
        return Occurrences(*found)

    def words(self, corpus: Corpus, first: Ints, last: Ints) -> Ints:
        second_stem = np.where(last > first, corpus.stem[last], -1)
        return np.stack([corpus.stem[first], second_stem], axis=1)

    def marks(self, corpus: Corpus, first: Ints, last: Ints) -> Ints:
        """An index into MARKS. A pair takes the later of its two words' marks."""
        assertion = np.maximum(corpus.assertion[first], corpus.assertion[last])
        return np.minimum(assertion, LAST_MARK)


def with_pieces(corpus: Corpus) -> Corpus:
    """Each code is followed by its parts (pT3aN1: t3, n1), and each fraction by its kind (0/n or k/n)."""

    def compute() -> Corpus:
        stems, expansions = _expansions(corpus.stems)
        stem, source_token = _expand(corpus.stem, expansions)
        bounds = source_token.searchsorted(corpus.bounds.astype(np.int32))
        copied = {name: getattr(corpus, name).take(source_token) for name in TOKEN_COLUMNS}
        return replace(corpus, stems=stems, bounds=bounds, stem=stem, **copied)

    return corpus.derive("pieces", compute)


def _expansions(stems: Strings) -> tuple[Strings, Ints]:
    """All stems and pieces; and a row for each old stem, with its own number, its pieces' numbers, and then -1s."""
    pieces = [_pieces(stem) for stem in stems]
    n_pieces = np.fromiter(map(len, pieces), np.int64, len(pieces))
    most_pieces = n_pieces.max(initial=0)
    all_pieces = np.fromiter(chain.from_iterable(pieces), object)
    number, new_stems = pd.factorize(np.r_[stems, all_pieces])

    table = np.full((len(stems), 1 + most_pieces), -1, np.int32)
    table[:, 0] = number[: len(stems)]
    has_piece = np.arange(most_pieces) < n_pieces[:, None]
    table[:, 1:][has_piece] = number[len(stems) :]
    return new_stems, table


@lru_cache(REMEMBERED_STEMS)
def _pieces(stem: str) -> list[str]:
    fraction = _FRACTION.fullmatch(stem)
    if not fraction:
        return [part for part in _CODE_PART.findall(stem)[:MOST_CODE_PARTS] if part != stem]
    numerator = int(fraction[1])
    denominator = int(fraction[2])
    if numerator > denominator:  # not a count: 120/80
        return []
    return ["0/n"] if numerator == 0 else ["k/n"]


@kernel()
def _expand(stem: Ints, expansions: Ints) -> tuple[Ints, Ints]:
    """The stem of each new token, and the old token that it comes from."""
    capacity = len(stem) * expansions.shape[1]
    expanded = np.empty(capacity, np.int32)
    source_token = np.empty(capacity, np.int32)
    count = 0
    for i in range(len(stem)):
        for piece in expansions[stem[i]]:
            if piece < 0:
                break
            expanded[count] = piece
            source_token[count] = i
            count += 1
    return expanded[:count], source_token[:count]


@kernel()
def _find(
    keys: Keys, stem: Ints, sentence: Ints, assertion: Ints, identifier: Bools, bounds: Ints
) -> tuple[Keys, Ints, Ints, Bools, Ints]:
    """The fields of `Occurrences`."""
    capacity = (bounds[-1] - bounds[0]) * (WINDOW + 1)
    key = np.empty(capacity, np.uint64)
    first = np.empty(capacity, np.int32)
    last = np.empty(capacity, np.int32)
    in_identifier = np.empty(capacity, np.bool_)
    ends = np.zeros(len(bounds), np.int64)
    count = 0
    for report in range(len(bounds) - 1):
        for i in range(bounds[report], bounds[report + 1]):
            for j in range(i, min(i + WINDOW + 1, bounds[report + 1])):
                if sentence[j] != sentence[i]:
                    break
                first_key = keys[stem[i]]
                last_key = keys[stem[j]]
                pair_key = min(first_key, last_key) * MIX + max(first_key, last_key)  # the same in either order
                words_key = first_key if i == j else pair_key
                mark = min(max(assertion[i], assertion[j]), LAST_MARK)
                key[count] = words_key * MIX + np.uint64(mark)
                first[count] = i
                last[count] = j
                in_identifier[count] = identifier[i] or identifier[j]
                count += 1
        ends[report + 1] = count
    return key[:count], first[:count], last[:count], in_identifier[:count], ends
