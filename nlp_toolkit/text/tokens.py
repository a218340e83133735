"""Tokens in context: sentence, section and assertion."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nlp_toolkit.errors import InputError
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.language import Rules, load_rules
from nlp_toolkit.text.layout import find_noise, find_sentences, match_phrases
from nlp_toolkit.text.lexicon import ASSERTIONS, ORDINARY, STOP, WORD, lexicon_for
from nlp_toolkit.text.scanner import Scan, scan
from nlp_toolkit.text.scope import apply_cues

Array = np.ndarray


class Tokens(NamedTuple):
    scan: Scan
    stems: Array  # of each distinct token
    ordinary: Array  # likewise, whether it is a word of the dictionary
    sentence: Array  # numbered within each text
    section: Array  # an index into Lexicon.sections; 0 before any heading
    assertion: Array  # an index into ASSERTIONS
    kept: Array  # what survives cleaning and the choice of sections


def tokenise(texts: Sequence[str], rules: Rules) -> Tokens:
    lexicon, tokens = lexicon_for(rules), scan(texts)
    described, stems = lexicon.look_up(tokens, texts)
    wanted = np.array([not rules.sections or name in rules.sections for name in lexicon.sections])
    context = _read(*tokens[1:], described, lexicon.step, lexicon.meaning, lexicon.section_assertion, wanted)
    return Tokens(tokens, stems, described[:, 0] & ORDINARY > 0, *context)


def assertion(
    text: str, start: int, end: int, language: str = "en", headings: Mapping[str, Sequence[str]] | None = None
) -> str:
    """What the report says of `text[start:end]`: present, absent, uncertain, historical, hypothetical or family."""
    if not 0 <= start < end <= len(text):
        raise InputError(f"start and end must satisfy 0 <= start < end <= {len(text)}, not {start} and {end}.")
    tokens = _tokenise_one(text, load_rules(language, headings=headings))
    inside = np.flatnonzero((tokens.scan.end > start) & (tokens.scan.start < end))
    content = inside[tokens.kept[inside]]
    return ASSERTIONS[tokens.assertion[(content if len(content) else inside)[0]]] if len(inside) else "present"


@lru_cache(1)
def _tokenise_one(text: str, rules: Rules) -> Tokens:
    """Callers ask about many spans of one report in turn."""
    return tokenise([text], rules)


@kernel()
def _read(
    word: Array, start: Array, end: Array, bounds: Array, described: Array, step: Array, meaning: Array,
    section_assertion: Array, wanted: Array,
) -> tuple[Array, ...]:  # fmt: skip
    n = len(word)
    flags, symbol, cue_end, sentence = (
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
        np.zeros(n, np.int32),
    )
    cue, heading, section, claim = (
        np.zeros(n, np.uint8),
        np.zeros(n, np.uint8),
        np.zeros(n, np.uint8),
        np.zeros(n, np.uint8),
    )
    noise, kept = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    for text in range(len(bounds) - 1):
        a, b = bounds[text], bounds[text + 1]
        for i in range(a, b):
            flags[i], symbol[i] = described[word[i], 0], described[word[i], 1]
        match_phrases(flags[a:b], symbol[a:b], step, meaning, cue[a:b], cue_end[a:b], heading[a:b])
        find_sentences(flags[a:b], start[a:b], end[a:b], heading[a:b], sentence[a:b], section[a:b])
        find_noise(flags[a:b], cue[a:b], cue_end[a:b], heading[a:b], noise[a:b])
        apply_cues(flags[a:b], cue[a:b], cue_end[a:b], sentence[a:b], claim[a:b])
        for i in range(a, b):
            claim[i] = claim[i] or section_assertion[section[i]]
            headless = section[b - 1] == 0
            kept[i] = flags[i] & (WORD | STOP) == WORD and not noise[i] and (wanted[section[i]] or headless)
    return sentence, section, claim, kept
