"""Tokens in context: sentence, section and assertion."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nlp_toolkit.arrays import Bools, Ints, Strings
from nlp_toolkit.errors import InputError
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.flags import ORDINARY, STOP, WORD
from nlp_toolkit.text.language import Rules, load_rules
from nlp_toolkit.text.layout import find_noise, find_sentences, match_phrases
from nlp_toolkit.text.lexicon import ASSERTIONS, PRESENT, lexicon_for
from nlp_toolkit.text.scanner import Scan, scan
from nlp_toolkit.text.scope import apply_cues


class Tokens(NamedTuple):
    scan: Scan
    stems: Strings  # of each distinct token
    ordinary: Bools  # likewise, whether it is a word of the dictionary
    sentence: Ints  # numbered within each text
    section: Ints  # an index into Lexicon.sections; 0 before any heading
    assertion: Ints  # an index into ASSERTIONS
    kept: Bools  # what survives cleaning and the choice of sections


def tokenise(texts: Sequence[str], rules: Rules) -> Tokens:
    lexicon = lexicon_for(rules)
    tokens = scan(texts)
    word_flags, word_symbols, stems = lexicon.look_up(tokens, texts)
    wanted_sections = np.array([not rules.sections or name in rules.sections for name in lexicon.sections])
    sentence, section, claim, kept = _read(
        word_flags.take(tokens.word),
        word_symbols.take(tokens.word),
        tokens.start,
        tokens.end,
        tokens.bounds,
        lexicon.step,
        lexicon.meaning,
        lexicon.section_assertion,
        wanted_sections,
    )
    ordinary = (word_flags & ORDINARY) != 0
    return Tokens(tokens, stems, ordinary, sentence, section, claim, kept)


def assertion(
    text: str, start: int, end: int, language: str = "en", headings: Mapping[str, Sequence[str]] | None = None
) -> str:
    """What a report says of the finding at `text[start:end]`.

    Parameters
    ----------
    text : str
        The whole report, since cues and headings outside the span decide the answer.
    start, end : int
        The span's character offsets. It is judged by its first word that cleaning keeps.
    language : {"en", "nl", "de", "es", "fr"}, default "en"
        The report's language.
    headings : mapping of str to list of str, optional
        A site's own headings for each section, such as ``{"history": ["background"]}``.

    Returns
    -------
    str
        "present", "absent", "uncertain", "historical", "hypothetical" or "family".

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> text = "No effusion. Possible pneumonia."
    >>> nt.assertion(text, 3, 11)
    'absent'
    >>> nt.assertion(text, 22, 31)
    'uncertain'
    """
    if not 0 <= start < end <= len(text):
        raise InputError(f"`start` and `end` must satisfy 0 <= start < end <= {len(text)}, not {start} and {end}.")
    tokens = _tokenise_report(text, load_rules(language, headings=headings))
    inside = np.flatnonzero((tokens.scan.end > start) & (tokens.scan.start < end))
    if not len(inside):
        return "present"
    content = inside[tokens.kept[inside]]
    deciding = content[0] if len(content) else inside[0]
    return ASSERTIONS[tokens.assertion[deciding]]


@lru_cache(1)
def _tokenise_report(text: str, rules: Rules) -> Tokens:
    """Callers ask about many spans of one report in turn."""
    return tokenise([text], rules)


@kernel()
def _read(
    flags: Ints,
    symbol: Ints,
    start: Ints,
    end: Ints,
    bounds: Ints,
    step: Ints,
    meaning: Ints,
    section_assertion: Ints,
    wanted_sections: Bools,
) -> tuple[Ints, Ints, Ints, Bools]:
    """Each token's sentence, section and assertion, and whether it is kept."""
    n_tokens = len(flags)
    cue = np.zeros(n_tokens, np.uint8)
    cue_end = np.zeros(n_tokens, np.int32)
    heading = np.zeros(n_tokens, np.uint8)
    sentence = np.zeros(n_tokens, np.int32)
    section = np.zeros(n_tokens, np.uint8)
    claim = np.zeros(n_tokens, np.uint8)
    noise = np.zeros(n_tokens, np.bool_)
    kept = np.zeros(n_tokens, np.bool_)
    for text in range(len(bounds) - 1):
        first = bounds[text]
        stop = bounds[text + 1]
        report = slice(first, stop)
        match_phrases(flags[report], symbol[report], step, meaning, cue[report], cue_end[report], heading[report])
        find_sentences(flags[report], start[report], end[report], heading[report], sentence[report], section[report])
        find_noise(flags[report], cue[report], cue_end[report], heading[report], noise[report])
        apply_cues(flags[report], cue[report], cue_end[report], sentence[report], claim[report])
        for i in range(first, stop):
            if claim[i] == PRESENT:
                claim[i] = section_assertion[section[i]]
            has_no_headings = section[stop - 1] == 0  # such a report is kept whole
            is_content = (flags[i] & (WORD | STOP)) == WORD
            kept[i] = is_content and not noise[i] and (wanted_sections[section[i]] or has_no_headings)
    return sentence, section, claim, kept
