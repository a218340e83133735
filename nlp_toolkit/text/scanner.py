"""The one tokeniser. A token is a word or number, a line break, or a single symbol."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from nlp_toolkit.kernels import kernel

SPACE, LETTER, DIGIT, SYMBOL, JOINER = range(5)


class Scan(NamedTuple):
    keys: np.ndarray  # a hash of each distinct token, as written
    word: np.ndarray  # per token, an index into `keys`
    start: np.ndarray  # per token, character offsets in its text
    end: np.ndarray
    bounds: np.ndarray  # text i has tokens bounds[i] to bounds[i + 1]

    def words(self, texts: Sequence[str], which: Any = slice(None)) -> list[str]:
        """The distinct tokens themselves."""
        example = np.empty(len(self.keys), np.int32)
        example[self.word] = np.arange(len(self.word), dtype=np.int32)
        example = example[which]
        owner = np.searchsorted(self.bounds, example, side="right") - 1
        places = zip(owner.tolist(), self.start[example].tolist(), self.end[example].tolist(), strict=True)
        return [texts[text][first:last] for text, first, last in places]


def scan(texts: Sequence[str]) -> Scan:
    """Split texts into tokens. Marks between digits stay inside one: 1.5, 2/12, 14:30."""
    _, offsets, data = pa.array(texts, pa.large_string()).buffers()
    keys, start, end, bounds = _split(
        np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1), _character_classes()
    )
    word, distinct = pd.factorize(keys, size_hint=2**14)
    return Scan(distinct, word, start, end, bounds)


@cache
def _character_classes() -> np.ndarray:
    by_category = {"L": LETTER, "M": LETTER, "N": DIGIT, "Z": SPACE, "C": SPACE}
    classes = np.array([by_category.get(unicodedata.category(chr(c))[0], SYMBOL) for c in range(2**16)], np.uint8)
    classes[0x3040:0xA000] = SYMBOL  # Chinese and Japanese have no spaces: a character is a token
    classes[[ord(c) for c in "\n\r\u2028"]] = SYMBOL
    classes[[ord(c) for c in ".,/:-"]] = JOINER
    return classes


@kernel()
def _split(data: np.ndarray, offsets: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Walk UTF-8 bytes, giving each token's FNV-1a hash and character offsets."""
    keys = np.empty(len(data), np.uint64)
    start, end = np.empty(len(data), np.int32), np.empty(len(data), np.int32)
    bounds = np.zeros(len(offsets), np.int64)
    count, key = 0, np.uint64(0)
    for text in range(len(offsets) - 1):
        at, stop, position, previous = offsets[text], offsets[text + 1], 0, SPACE
        while at < stop:
            code = np.int64(data[at])
            at += 1
            if code >= 0x80:
                extra = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
                code &= 0x3F >> extra
                for _ in range(extra):
                    code = code << 6 | data[at] & 0x3F
                    at += 1
            kind = int(classes[code]) if code < len(classes) else SYMBOL
            if kind == JOINER:
                kind = DIGIT if previous == DIGIT and at < stop and 48 <= data[at] <= 57 else SYMBOL
            if kind != SPACE and not (code == 13 and at < stop and data[at] == 10):
                if kind == SYMBOL or previous in (SPACE, SYMBOL):
                    start[count], key = position, np.uint64(0xCBF29CE484222325)
                    count += 1
                key = (key ^ np.uint64(code)) * np.uint64(0x100000001B3)
                keys[count - 1], end[count - 1] = key, position + 1
            previous = kind
            position += 1
        bounds[text + 1] = count
    return keys[:count], start[:count], end[:count], bounds
