"""What the rules say about each distinct word, worked out once: its shape, its stem, its place in a cue."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from nlp_toolkit.text.dictionary import is_ordinary
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.scanner import Scan, scan
from nlp_toolkit.text.stemming import stemmer

# A word's flags.
(WORD, STOP, LOWER, TITLE, INITIAL, NEWLINE, FULL_STOP, END_MARK, COLON, COMMA, DASH, OPEN, CLOSE, CONNECTIVE,
 LIST_WORD, ABBREVIATION, DATE, MONTH, DAY, YEAR, CLOCK, MERIDIEM,
 NUMBER, ORDINARY) = (1 << bit for bit in range(24))  # fmt: skip

# A cue's code is its role, plus the assertion that it makes in the low bits.
ASSERTIONS = ("present", "absent", "uncertain", "historical", "hypothetical", "family")
PRESENT, ABSENT, UNCERTAIN, HISTORICAL, HYPOTHETICAL, FAMILY = range(6)
ASSERTION_BITS = 7
BEFORE, AFTER, EITHER, FALSE, SCOPE_END, SIGNATURE = range(8, 56, 8)
_ROLES = {
    "before": BEFORE,
    "after": AFTER,
    "either": EITHER,
    "false": FALSE,
    "scope_end": SCOPE_END,
    "signature": SIGNATURE,
}
_SECTION_ASSERTIONS = {"history": HISTORICAL, "indication": HYPOTHETICAL, "family_history": FAMILY}

_MARKS = {
    **dict.fromkeys("\n\r\u2028", NEWLINE), **dict.fromkeys("!?;。", END_MARK), **dict.fromkeys("-–—*•", DASH),
    **dict.fromkeys("([", OPEN), **dict.fromkeys(")]", CLOSE), **dict.fromkeys(":=", COLON),
    ".": FULL_STOP | END_MARK, ",": COMMA, "am": MERIDIEM, "pm": MERIDIEM,
}  # fmt: skip
_NUMBERS = {
    DATE: re.compile(
        r"(?:[0-3]?\d([/-])[0-3]?\d\1(?:19|20)?\d\d|[0-3]?\d\.[0-3]?\d\.(?:19|20)\d\d|[0-3]\d\.[01]\d\.\d\d"
        r"|(?:19|20)\d\d([/.-])[01]?\d\2[0-3]?\d(?:t[\d:.-]+z?)?|[01]?\d/(?:19|20)\d\d"
        r"|(?:0\d|1[3-9]|2[0-3]):[0-5]\d|\d\d?:[0-5]\d:[0-5]\d|\d\d?(?::[0-5]\d)?[ap]m)"
    ),
    DAY: re.compile(r"[0-3]?\d(?:st|nd|rd|th|er)?(?:,(?:19|20)\d\d)?"),
    YEAR: re.compile(r"(?:19|20)\d\d"),
    CLOCK: re.compile(r"\d\d?:[0-5]\d"),
    NUMBER: re.compile(r".*"),
}
_LISTS = {
    "stop": STOP,
    "connectives": CONNECTIVE,
    "list_words": LIST_WORD,
    "abbreviations": ABBREVIATION,
    "months": MONTH,
}
_LONGEST_WORD, _REMEMBERED = 60, 300_000
_SHORTEST_ORDINARY = 4  # letters; a scanner's noise makes shorter words by chance


class Lexicon:
    """Rules compiled for the scanner. Cues and headings share one trie: `step[state, symbol]` is the next state."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.sections = ["", *rules.headings]
        self.section_assertion = np.array([_SECTION_ASSERTIONS.get(name, PRESENT) for name in self.sections], np.uint8)
        self._flags = dict(_MARKS)
        for name, flag in _LISTS.items():
            for word in rules.words[name]:
                self._flags[word] = self._flags.get(word, 0) | flag
        self._symbols: dict[str, int] = {}
        self._build_trie()
        self._known: dict[int, tuple[int, int, str]] = {}

    def look_up(self, tokens: Scan, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct token, its flags and symbol (two columns), and its stem."""
        keys = tokens.keys.tolist()
        entries: list[Any] = list(map(self._known.get, keys))
        if new := [place for place, entry in enumerate(entries) if entry is None]:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            for place, word in zip(new, tokens.words(texts, new), strict=True):
                entries[place] = self._known[keys[place]] = (*self._describe(word), self._stem(word))
        table = np.fromiter(chain.from_iterable(entries), object, 3 * len(entries)).reshape(-1, 3)
        return table[:, :2].astype(np.int32), table[:, 2]

    def _build_trie(self) -> None:
        entries = [(phrase, 0, _cue_code(name)) for name, cues in self.rules.cues.items() for phrase in cues]
        entries += [(phrase, 1, code) for code, own in enumerate(self.rules.headings.values(), 1) for phrase in own]
        texts = [phrase.rstrip(": ") if is_heading else phrase for phrase, is_heading, _ in entries]
        written = (tokens := scan(texts)).words(texts)
        edges: dict[tuple[int, int], int] = {}
        self.meaning = np.zeros((len(tokens.word) + 1, 2), np.uint8)  # per state: its cue, its section
        for (_, column, code), words in zip(entries, np.split(tokens.word, tokens.bounds[1:-1]), strict=True):
            state = 0
            for word in words:
                symbol = self._symbols.setdefault(_plain(written[word]), len(self._symbols) + 1)
                state = edges.setdefault((state, symbol), len(edges) + 1)
            self.meaning[state, column] = code
        self.step = np.zeros((len(edges) + 1, len(self._symbols) + 1), np.int16)
        self.step[tuple(np.array(list(edges)).T)] = list(edges.values())

    def _describe(self, word: str) -> tuple[int, int]:
        """The word's flags and its symbol in the trie."""
        lower = word.lower()
        flags = self._flags.get(lower, 0)
        if word[0].isalnum():
            flags |= WORD | LOWER * word[0].islower() | TITLE * (word[0].isupper() and word[1:2].islower())
            flags |= INITIAL * (len(word) == 1 and word.isupper())
        if _SHORTEST_ORDINARY <= len(word) <= _LONGEST_WORD and is_ordinary(lower, self.rules.language):
            flags |= ORDINARY
        if word[0].isdigit():
            flags |= sum(flag for flag, pattern in _NUMBERS.items() if pattern.fullmatch(lower))
        return flags, self._symbols.get(_plain(word), 0)

    def _stem(self, word: str) -> str:
        word = unicodedata.normalize("NFKC", word[:_LONGEST_WORD]).lower().replace(" ", "")
        return self._stemmer(word) if len(word) > 2 and word.isalpha() else word

    @cached_property
    def _stemmer(self) -> Callable[[str], str]:
        return lru_cache(2**16)(stemmer(self.rules.stemmer))


@lru_cache(8)
def lexicon_for(rules: Rules) -> Lexicon:
    return Lexicon(rules)


def _cue_code(name: str) -> int:
    assertion, _, role = name.rpartition(".")
    return _ROLES[role] + ASSERTIONS.index(assertion or "present")


def _plain(word: str) -> str:
    """Cues match with or without their accents, which upper-case reports often lack."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
