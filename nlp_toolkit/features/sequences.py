"""Reports as sequences of token numbers, padded batch by batch. No report is ever cut short."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from nlp_toolkit.features.terms import stem_keys
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
MOST_TOKENS_IN_BATCH = 2**16


def sequences(corpus: Corpus, rows: Array, keys: Array) -> list[Array]:
    """Stems are numbered from 1 by their place in `keys`, and unknown ones are left out."""
    number = pd.Index(keys).get_indexer(stem_keys(corpus)).astype(np.int32) + 1
    numbered = (number[corpus.stem[corpus.bounds[row] : corpus.bounds[row + 1]]] for row in rows)
    return [tokens[tokens > 0] for tokens in numbered]


def batches(tokens: Sequence[Array], size: int, tail: int, noise: Array | float = 1.0) -> Iterator[tuple[Array, Array]]:
    """Positions and their padded tokens. Reports of like length go together, and each ends in `tail` zeros or more."""
    lengths = np.array([len(report) for report in tokens])
    order = np.argsort((lengths + 1) * noise, kind="stable")
    while len(order):
        cells = np.maximum.accumulate(lengths[order[:size]]) * np.arange(1, min(size, len(order)) + 1)
        chosen, order = np.split(order, [max(1, (cells <= MOST_TOKENS_IN_BATCH).sum())])
        padded = np.zeros((len(chosen), lengths[chosen].max() + tail), np.int32)
        for line, position in zip(padded, chosen, strict=True):
            line[: lengths[position]] = tokens[position]
        yield chosen, padded
