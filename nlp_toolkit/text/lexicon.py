"""What the rules say about each distinct word, worked out once: its shape, its stem, its place in a cue."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nlp_toolkit.arrays import Ints, Strings
from nlp_toolkit.text import flags
from nlp_toolkit.text.dictionary import is_ordinary
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.scanner import Scan, scan
from nlp_toolkit.text.stemming import stemmer

ASSERTIONS = ("present", "absent", "uncertain", "historical", "hypothetical", "family")
PRESENT = ASSERTIONS.index("present")
ABSENT = ASSERTIONS.index("absent")
UNCERTAIN = ASSERTIONS.index("uncertain")
HISTORICAL = ASSERTIONS.index("historical")
HYPOTHETICAL = ASSERTIONS.index("hypothetical")
FAMILY = ASSERTIONS.index("family")

# A cue's code is its role, plus the assertion that it makes in the three low bits. rules/en.toml explains the roles.
ASSERTION_BITS = 0b111
BEFORE = 1 << 3
AFTER = 2 << 3
EITHER = 3 << 3
FALSE = 4 << 3
SCOPE_END = 5 << 3
SIGNATURE = 6 << 3
_ROLES = {
    "before": BEFORE,
    "after": AFTER,
    "either": EITHER,
    "false": FALSE,
    "scope_end": SCOPE_END,
    "signature": SIGNATURE,
}
_SECTION_ASSERTIONS = {"history": HISTORICAL, "indication": HYPOTHETICAL, "family_history": FAMILY}

# The columns of `Lexicon.meaning`.
CUE_COLUMN = 0
HEADING_COLUMN = 1

_FLAGS_IN_EVERY_LANGUAGE = {
    **dict.fromkeys("\n\r\u2028", flags.NEWLINE),
    **dict.fromkeys("!?;。", flags.END_MARK),
    **dict.fromkeys("-–—*•", flags.DASH),
    **dict.fromkeys("([", flags.OPEN),
    **dict.fromkeys(")]", flags.CLOSE),
    **dict.fromkeys(":=", flags.COLON),
    ".": flags.FULL_STOP | flags.END_MARK,
    ",": flags.COMMA,
    "am": flags.MERIDIEM,
    "pm": flags.MERIDIEM,
}
_FLAG_OF_LIST = {
    "stop": flags.STOP,
    "connectives": flags.CONNECTIVE,
    "list_words": flags.LIST_WORD,
    "abbreviations": flags.ABBREVIATION,
    "months": flags.MONTH,
}
_DATE = r"""
      [0-3]?\d ([/-]) [0-3]?\d \1 (?:19|20)?\d\d                    # 3/4/31, 03-04-2031
    | [0-3]?\d \. [0-3]?\d \. (?:19|20)\d\d                         # 3.4.2031
    | [0-3]\d \. [01]\d \. \d\d                                     # 03.04.31
    | (?:19|20)\d\d ([/.-]) [01]?\d \2 [0-3]?\d (?:t[\d:.-]+z?)?    # 2031-04-03, with or without a time
    | [01]?\d / (?:19|20)\d\d                                       # 4/2031
    | (?:0\d|1[3-9]|2[0-3]) : [0-5]\d                               # 09:30, 14:30
    | \d\d? : [0-5]\d : [0-5]\d                                     # 2:30:15
    | \d\d? (?::[0-5]\d)? [ap]m                                     # 2pm, 2:30pm
"""
_NUMBER_SHAPES = {
    flags.DATE: re.compile(_DATE, re.VERBOSE),
    flags.DAY: re.compile(r"[0-3]?\d(?:st|nd|rd|th|er)?(?:,(?:19|20)\d\d)?"),
    flags.YEAR: re.compile(r"(?:19|20)\d\d"),
    flags.CLOCK: re.compile(r"\d\d?:[0-5]\d"),
}

_LONGEST_WORD = 60  # characters; a longer token is no word, and is cut
_SHORTEST_STEMMED = 3  # letters; "is" and "as" would lose their s
_SHORTEST_ORDINARY = 4  # letters; a scanner's noise makes shorter words by chance
_REMEMBERED_TOKENS = 300_000  # bounds the memory of a long run
_REMEMBERED_STEMS = 2**16
_REMEMBERED_LEXICONS = 8  # a process seldom has more sets of rules


class _Phrase(NamedTuple):
    text: str
    column: int  # whether it is a cue or a heading
    code: int


class Lexicon:
    """Rules compiled for the scanner.

    Cues and headings share one trie, in which each of their words is a symbol. `step[state, symbol]` is the next state,
    or 0 where no phrase goes on. `meaning[state]` has the codes of the cue and the heading that end there, or 0.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.sections = ["", *rules.headings]
        self.section_assertion = np.array([_SECTION_ASSERTIONS.get(name, PRESENT) for name in self.sections], np.uint8)
        self._listed_flags = dict(_FLAGS_IN_EVERY_LANGUAGE)
        for name, flag in _FLAG_OF_LIST.items():
            for word in rules.words[name]:
                self._listed_flags[word] = self._listed_flags.get(word, 0) | flag
        self._symbols: dict[str, int] = {}
        self._build_trie(_cues_and_headings(rules))
        self._known: dict[int, tuple[int, int, str]] = {}

    def look_up(self, tokens: Scan, texts: Sequence[str]) -> tuple[Ints, Ints, Strings]:
        """The flags, the symbol and the stem of each distinct token."""
        keys = tokens.keys.tolist()
        entries: list[Any] = list(map(self._known.get, keys))
        new = [place for place, entry in enumerate(entries) if entry is None]
        if new:
            if len(self._known) > _REMEMBERED_TOKENS:
                self._known.clear()
            for place, word in zip(new, tokens.words(texts, new), strict=True):
                entry = (self._flags(word), self._symbols.get(_plain(word), 0), self._stem(word))
                entries[place] = entry
                self._known[keys[place]] = entry
        table = np.fromiter(chain.from_iterable(entries), object, 3 * len(entries)).reshape(-1, 3)
        word_flags, symbols, stems = table.T
        return word_flags.astype(np.int32), symbols.astype(np.int32), stems

    def _build_trie(self, phrases: list[_Phrase]) -> None:
        texts = [phrase.text for phrase in phrases]
        tokens = scan(texts)
        written = tokens.words(texts)
        words_of_phrases = np.split(tokens.word, tokens.bounds[1:-1])
        edges: dict[tuple[int, int], int] = {}
        self.meaning = np.zeros((len(tokens.word) + 1, 2), np.uint8)
        for phrase, words in zip(phrases, words_of_phrases, strict=True):
            state = 0
            for word in words:
                symbol = self._symbols.setdefault(_plain(written[word]), len(self._symbols) + 1)
                state = edges.setdefault((state, symbol), len(edges) + 1)
            self.meaning[state, phrase.column] = phrase.code
        self.step = np.zeros((len(edges) + 1, len(self._symbols) + 1), np.int16)
        for (state, symbol), next_state in edges.items():
            self.step[state, symbol] = next_state

    def _flags(self, word: str) -> int:
        lower = word.lower()
        found = self._listed_flags.get(lower, 0) | _shape_flags(word)
        if _SHORTEST_ORDINARY <= len(word) <= _LONGEST_WORD and is_ordinary(lower, self.rules.language):
            found |= flags.ORDINARY
        return found

    def _stem(self, word: str) -> str:
        word = unicodedata.normalize("NFKC", word[:_LONGEST_WORD]).lower().replace(" ", "")
        if len(word) >= _SHORTEST_STEMMED and word.isalpha():
            return self._stemmer(word)
        return word

    @cached_property
    def _stemmer(self) -> Callable[[str], str]:
        return lru_cache(_REMEMBERED_STEMS)(stemmer(self.rules.stemmer))


@lru_cache(_REMEMBERED_LEXICONS)
def lexicon_for(rules: Rules) -> Lexicon:
    return Lexicon(rules)


def _cues_and_headings(rules: Rules) -> list[_Phrase]:
    phrases = []
    for name, cues in rules.cues.items():
        phrases += [_Phrase(cue, CUE_COLUMN, _cue_code(name)) for cue in cues]
    for section, headings in enumerate(rules.headings.values(), start=1):
        phrases += [_Phrase(heading.rstrip(": "), HEADING_COLUMN, section) for heading in headings]
    return phrases


def _cue_code(name: str) -> int:
    assertion, _, role = name.rpartition(".")
    return _ROLES[role] + ASSERTIONS.index(assertion or "present")


def _shape_flags(word: str) -> int:
    first = word[0]
    if not first.isalnum():
        return 0
    found = flags.WORD
    if first.islower():
        found |= flags.LOWER
    if first.isupper() and word[1:2].islower():
        found |= flags.TITLE
    if len(word) == 1 and word.isupper():
        found |= flags.INITIAL
    if first.isdigit():
        found |= flags.NUMBER
        for flag, shape in _NUMBER_SHAPES.items():
            if shape.fullmatch(word.lower()):
                found |= flag
    return found


def _plain(word: str) -> str:
    """Cues match with or without their accents, which upper-case reports often lack."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
