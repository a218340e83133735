"""Reports tokenised once, as flat arrays. Every fold and resample is then a selection of rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import pairwise
from threading import RLock
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from nlp_toolkit.errors import InputError
from nlp_toolkit.parallel import progress
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.tokens import tokenise

T = TypeVar("T")
BLOCK = 2000  # reports tokenised at a time
REMEMBERED = 12


@dataclass(eq=False)
class Corpus:
    """The tokens that survive cleaning. Report i has tokens `bounds[i]` to `bounds[i + 1]`."""

    texts: Sequence[str]
    rules: Rules
    stems: np.ndarray  # each distinct stem
    bounds: np.ndarray
    stem: np.ndarray  # from here on, one entry per token
    start: np.ndarray
    end: np.ndarray
    sentence: np.ndarray
    section: np.ndarray
    assertion: np.ndarray
    ordinary: np.ndarray  # whether it is a word of the dictionary
    identifier: np.ndarray
    suspect: np.ndarray  # whether it could be a name or number that the rules missed
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _lock: Any = field(default_factory=RLock, init=False)
    for_training: bool = field(default=False, kw_only=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the tokens, and derives the rest itself."""
        return partial(Corpus, **{f.name: getattr(self, f.name) for f in fields(self) if f.init}), ()

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def empty(self) -> np.ndarray:
        return np.diff(self.bounds) == 0

    def report_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, tokens, side="right") - 1

    def sentence_spans(self) -> pd.DataFrame:
        """Where each sentence starts and ends in its text, stop words included."""

        def compute() -> pd.DataFrame:
            tokens = tokenise(self.texts, self.rules)
            report = np.repeat(np.arange(len(self)), np.diff(tokens.scan.bounds))
            visible = np.array([not word.isspace() for word in tokens.scan.words(self.texts)], bool)[tokens.scan.word]
            table = {"report": report, "sentence": tokens.sentence, "start": tokens.scan.start, "end": tokens.scan.end}
            sentences = pd.DataFrame(table)[visible].groupby(["report", "sentence"], as_index=False)
            return sentences.agg({"start": "min", "end": "max"})

        return self.derive("sentence spans", compute)

    def derive(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about the corpus once, for all labels, folds and threads."""
        if key not in self._derived:
            with self._lock:
                if key not in self._derived:
                    self._derived[key] = compute()
        return self._derived[key]

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Like `derive`, for things about a selection of rows: only the latest few are kept."""
        with self._lock:
            recent: dict[Hashable, Any] = self.derive("recent", dict)
            slot: Any = recent.pop(key, None) or (RLock(), [])
            recent[key] = slot
            if len(recent) > REMEMBERED:
                del recent[next(iter(recent))]
        with slot[0]:
            if not slot[1]:
                slot[1].append(compute())
        return slot[1][0]


class Screen(NamedTuple):
    """What keeps words out of a vocabulary. Only training needs one."""

    identifiers: Callable[[int], Sequence[Any]]  # the spans in text i
    is_suspect: Callable[[str], bool]


NO_SCREEN = Screen(lambda _: (), lambda _: False)  # for a model that is never saved or shown


def build_corpus(texts: Sequence[str], rules: Rules, screen: Screen | None = None) -> Corpus:
    blocks = []
    known = 0
    starts = range(0, max(len(texts), 1), BLOCK)
    for first in progress(starts, "Reading the reports", len(starts)) if screen else starts:
        block = texts[first : first + BLOCK]
        tokens = tokenise(block, rules)
        kept = np.flatnonzero(tokens.kept)
        word, start, end = (values.take(kept) for values in tokens.scan[1:4])
        bounds = np.searchsorted(kept, tokens.scan.bounds)
        identifier = np.zeros(len(kept), bool)
        suspect = np.zeros(len(kept), bool)
        if screen:
            suspect = np.array(list(map(screen.is_suspect, tokens.scan.words(block))), bool).take(word)
            for text, (a, b) in enumerate(pairwise(bounds), first):
                for span in screen.identifiers(text):
                    inside = slice(end[a:b].searchsorted(span.start, "right"), start[a:b].searchsorted(span.end))
                    identifier[a:b][inside] = True
        context = (values.take(kept) for values in (tokens.sentence, tokens.section, tokens.assertion))
        marks = (tokens.ordinary.take(word), identifier, suspect)
        blocks.append((tokens.stems, np.diff(bounds), word.astype(np.int32) + known, start, end, *context, *marks))
        known += len(tokens.stems)
    written, lengths, word, *columns = map(np.concatenate, zip(*blocks, strict=True)) if len(blocks) > 1 else blocks[0]
    number, stems = pd.factorize(written)
    stem = number.astype(np.int32).take(word)
    bounds = np.r_[0, np.cumsum(lengths)]
    return Corpus(texts, rules, stems, bounds, stem, *columns, for_training=screen is not None)


def as_texts(texts: Any) -> list[str]:
    """Any one-dimensional collection of reports as a list of strings; missing ones are empty."""
    if isinstance(texts, pd.DataFrame) and "text" in texts:
        texts = texts["text"]
    values = np.asarray(texts if hasattr(texts, "shape") or isinstance(texts, str) else list(texts), dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"texts must be a list or column of reports, not an array with {values.ndim} dimensions.")
    return [text if isinstance(text, str) else "" if pd.isna(text) else str(text) for text in values]
