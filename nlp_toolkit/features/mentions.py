"""Where reports name a finding, by its name or the user's keywords."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow.compute import match_substring_regex

from nlp_toolkit.text.corpus import Corpus, build_corpus
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.lexicon import PRESENT

Array = np.ndarray
Name = list[str]  # the stems of one way to name a finding


class Mentions(NamedTuple):
    """Tokens that assert any word of a name, and those in a sentence that asserts a whole name."""

    partial: Array
    whole: Array


def names_of(phrases: Sequence[str], rules: Rules) -> list[Name]:
    spaced = [re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", phrase) for phrase in phrases]
    corpus = build_corpus(spaced, rules.model_copy(update={"sections": []}))
    names = np.split(corpus.stems[corpus.stem], corpus.bounds[1:-1])
    return [list(dict.fromkeys(name)) for name in names if len(name)]


def _pattern(word: str) -> str:
    """A long word matches its inflections and compounds: scoliosis finds scoliotic and dextroscoliosis."""
    if not word.isalpha() or len(word) < 4:
        return f"^{re.escape(word)}$"
    return f"^{word[:4]}$|^{word[:5]}" + f"|{word[:6]}" * (len(word) > 4)


def is_like(corpus: Corpus, word: str) -> Array:
    return matching_stems(corpus, _pattern(word))


def matching_stems(corpus: Corpus, pattern: str) -> Array:
    """A flag for each stem of the corpus."""
    stems = corpus.derive("stems", lambda: pa.array(corpus.stems, pa.string()))
    return corpus.derive(("like", pattern), lambda: np.asarray(match_substring_regex(stems, pattern)))


def mentions(corpus: Corpus, names: Sequence[Name]) -> Mentions:
    def compute() -> Mentions:
        partial, whole = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for name in names:
            likeness = np.array([is_like(corpus, word) for word in name])
            if not likeness.any():
                continue
            tokens = np.flatnonzero(likeness.any(axis=0).take(corpus.stem))
            tokens = tokens[corpus.assertion[tokens] == PRESENT]
            sentence, hits = corpus.report_of(tokens) << 32 | corpus.sentence[tokens], likeness[:, corpus.stem[tokens]]
            whole.append(tokens[np.all([np.isin(sentence, sentence[hit]) for hit in hits], axis=0)])
            partial += [tokens[hit] for word, hit in zip(name, hits, strict=True) if len(word) > 1]
        return Mentions(np.unique(np.concatenate(partial)), np.unique(np.concatenate(whole)))

    return corpus.derive(("mentions", *map(tuple, names)), compute)


def mentioned(corpus: Corpus, names: Sequence[Name]) -> Array:
    """For each report, whether it has a partial and a whole mention."""
    return np.stack([np.diff(tokens.searchsorted(corpus.bounds)) > 0 for tokens in mentions(corpus, names)], axis=1)
