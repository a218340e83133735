"""Count the terms of a corpus once. A term is known by a 64-bit key, which is the same in every corpus."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.corpus import BLOCK, Corpus

Array = np.ndarray
CACHED_REPORTS = 200  # whose terms fit in the processor's cache
MIX = np.uint64(0x9E3779B97F4A7C15)  # part of the saved format, as is `stem_keys`


class Occurrences(NamedTuple):
    """Report i of those asked for has occurrences `bounds[i]` to `bounds[i + 1]`."""

    key: Array
    first: Array  # tokens
    last: Array
    identifier: Array
    bounds: Array


class Scheme(Protocol):
    """A way to make terms out of tokens."""

    def __hash__(self) -> int: ...

    def find(self, corpus: Corpus, bounds: Array) -> Occurrences: ...

    def words(self, corpus: Corpus, first: Array, last: Array) -> Array:
        """The stems of each occurrence, one row each, padded with -1."""


@dataclass(frozen=True, eq=False)
class Terms:
    """A sparse table of reports by terms. Terms are in order of key, so nothing depends on the reports' order."""

    keys: Array
    first: Array  # per term, the tokens of one occurrence
    last: Array
    bounds: Array
    term: Array  # from here on, one entry per term in a report
    times: Array
    clean: Array  # whether it occurs outside every identifier

    def columns(self, keys: Array) -> Array:
        """Where each key is, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at, -1)

    def select(self, rows: Array, columns: Array) -> csr_array:
        """The counts of some reports and terms. A column of -1 is all zeros."""
        place = np.full(len(self.keys) + 1, -1, np.int32)
        place[columns] = np.arange(len(columns))
        parts = _select(self.bounds, self.term, self.times, rows.astype(np.int64), place)
        return csr_array(parts, shape=(len(rows), len(columns)))

    def present(self, rows: Array, columns: Array, weights: Array) -> Array:
        """For each report, the sum of `weights` (a row per column) over the terms that it has."""
        matrix = self.select(rows, columns)
        matrix.data[:] = 1
        return matrix @ weights.astype(float)

    def totals(self, rows: Array, weights: Array) -> Array:
        """For each term, the sums of two `weights` (a row per report) over the reports that have it."""
        return _totals(self.bounds, self.term, rows.astype(np.int64), weights.astype(np.float32), len(self.keys))


class Known(NamedTuple):
    """The occurrences of a model's terms."""

    first: Array
    last: Array
    term: Array  # an index into the model's keys
    repeats: Array  # how often its report has that term


def known_terms(corpus: Corpus, scheme: Scheme, keys: Array) -> Known:
    found = scheme.find(corpus, corpus.bounds)
    term = pd.Index(keys).get_indexer(found.key)
    first, last, term = (values[term >= 0] for values in (found.first, found.last, term))
    _, which, counts = np.unique(corpus.report_of(first) << 32 | term, return_inverse=True, return_counts=True)
    return Known(first, last, term, counts[which])


def terms_of(corpus: Corpus, scheme: Scheme) -> Terms:
    return corpus.derive(scheme, lambda: _count(corpus, scheme))


class Lookup:
    """A hash table of the terms that some models know. Counting only those is what makes prediction quick."""

    def __init__(self, keys: Array) -> None:
        self.keys = np.unique(np.r_[keys, np.zeros(1, np.uint64)])  # never empty
        self._slots = _hash_table(self.keys)

    def restrict(self, corpus: Corpus, scheme: Scheme) -> None:
        def count() -> Terms:
            parts, unknown = [], np.zeros(0, np.int32)
            for start in range(0, max(len(corpus), 1), CACHED_REPORTS):
                found = scheme.find(corpus, corpus.bounds[start : start + CACHED_REPORTS + 1])
                term, bounds = _look_up(found.key, found.bounds, self.keys, self._slots)
                parts.append(_merge_repeats(term, len(self.keys), np.zeros(len(term), bool), bounds)[1:])
            lengths, *entries = map(np.concatenate, zip(*parts, strict=True))
            return Terms(self.keys, unknown, unknown, np.r_[0, lengths.cumsum()], *entries)

        corpus.derive(scheme, count)


def stem_keys(corpus: Corpus) -> Array:
    def compute() -> Array:
        return np.frombuffer(b"".join(map(_digest, corpus.stems)), "<u8").copy()

    return corpus.derive("stem keys", compute)


@lru_cache(2**17)
def _digest(stem: str) -> bytes:
    return blake2b(stem.encode(), digest_size=8).digest()


def _count(corpus: Corpus, scheme: Scheme) -> Terms:
    blocks, known = [], 0
    for start in range(0, max(len(corpus), 1), BLOCK):
        found = scheme.find(corpus, corpus.bounds[start : start + BLOCK + 1])
        local, keys = pd.factorize(found.key)
        example, lengths, term, *entries = _merge_repeats(local, len(keys), found.identifier, found.bounds)
        blocks.append((keys, found.first[example], found.last[example], lengths, term + known, *entries))
        known += len(keys)
    keys, first, last, lengths, term, times, clean = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    keys, example, merged = np.unique(keys, return_index=True, return_inverse=True)
    terms = Terms(
        keys, first[example], last[example], np.r_[0, lengths.cumsum()], merged.astype(np.int32)[term], times, clean
    )
    return _without_singletons(terms) if corpus.for_training else terms


def _without_singletons(terms: Terms) -> Terms:
    """Most terms are in one report only, and no vocabulary may hold those."""
    repeated = np.bincount(terms.term, minlength=len(terms.keys)) > 1
    kept = repeated[terms.term]
    bounds = terms.bounds - np.flatnonzero(~kept).searchsorted(terms.bounds)
    term = (repeated.cumsum(dtype=np.int32) - 1)[terms.term[kept]]
    columns = (terms.keys[repeated], terms.first[repeated], terms.last[repeated])
    return Terms(*columns, bounds, term, terms.times[kept], terms.clean[kept])


@kernel()
def _merge_repeats(found: Array, distinct: int, identifier: Array, bounds: Array) -> tuple[Array, ...]:
    example, entry = np.empty(distinct, np.int64), np.full(distinct, -1)
    term, times, clean = np.empty(len(found), np.int32), np.zeros(len(found), np.uint16), np.zeros(len(found), np.bool_)
    lengths, count = np.zeros(len(bounds) - 1, np.int64), 0
    for report in range(len(lengths)):
        begun = count
        for i in range(bounds[report], bounds[report + 1]):
            if entry[found[i]] < begun:
                entry[found[i]], example[found[i]], term[count] = count, i, found[i]
                count += 1
            at = entry[found[i]]
            times[at] += times[at] < 65535
            clean[at] |= not identifier[i]
        lengths[report] = count - begun
    return example, lengths, term[:count].copy(), times[:count].copy(), clean[:count].copy()


@kernel()
def _select(bounds: Array, term: Array, times: Array, rows: Array, place: Array) -> tuple[Array, ...]:
    most = 1
    for row in rows:
        most += bounds[row + 1] - bounds[row]
    values, columns, ends = np.empty(most, np.float32), np.empty(most, np.int32), np.zeros(len(rows) + 1, np.int32)
    count = 0
    for position, row in enumerate(rows):
        for i in range(bounds[row], bounds[row + 1]):
            values[count], columns[count] = times[i], place[term[i]]
            count += columns[count] >= 0
        ends[position + 1] = count
    return values[:count], columns[:count], ends


@kernel()
def _totals(bounds: Array, term: Array, rows: Array, weights: Array, size: int) -> Array:
    totals = np.zeros((size, 2), np.float32)
    for position, row in enumerate(rows):
        for i in range(bounds[row], bounds[row + 1]):
            totals[term[i], 0] += weights[position, 0]
            totals[term[i], 1] += weights[position, 1]
    return totals


@kernel()
def _hash_table(keys: Array) -> Array:
    """Open addressing, at most a sixteenth full so that most misses end at the first slot."""
    size = 64
    while size < 16 * len(keys):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for number, key in enumerate(keys):
        at = np.int64(key * MIX >> np.uint64(33)) & (size - 1)
        while slots[at] >= 0:
            at = (at + 1) & (size - 1)
        slots[at] = number
    return slots


@kernel()
def _look_up(found: Array, bounds: Array, keys: Array, slots: Array) -> tuple[Array, Array]:
    term, ends, count, mask = np.empty(len(found), np.int64), np.zeros(len(bounds), np.int64), 0, len(slots) - 1
    for report in range(len(bounds) - 1):
        for i in range(bounds[report], bounds[report + 1]):
            key = found[i]
            at = np.int64(key * MIX >> np.uint64(33)) & mask
            while (slots[at] >= 0) & (keys[slots[at]] != key):  # one seldom-taken branch, where `and` would make two
                at = (at + 1) & mask
            term[count] = slots[at]
            count += slots[at] >= 0
        ends[report + 1] = count
    return term[:count], ends
