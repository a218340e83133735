"""How far each cue reaches: which tokens are absent, uncertain, historical, hypothetical or about family."""

import numpy as np

from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.layout import starts_field
from nlp_toolkit.text.lexicon import (
    ABSENT,
    AFTER,
    ASSERTION_BITS,
    BEFORE,
    CLOSE,
    COLON,
    COMMA,
    CONNECTIVE,
    DASH,
    EITHER,
    FALSE,
    HISTORICAL,
    LIST_WORD,
    LOWER,
    NEWLINE,
    OPEN,
    PRESENT,
    SCOPE_END,
    WORD,
)

Array = np.ndarray
REACH_AHEAD, REACH_BACK = 45, 14  # tokens


@kernel()
def apply_cues(flags: Array, cue: Array, cue_end: Array, sentence: Array, assertion: Array) -> None:
    """Write each token's assertion, for one report. The nearest cue wins."""
    n, i = len(flags), 0
    active, until, outside, outside_until, floor = PRESENT, 0, PRESENT, 0, 0
    while i < n:
        if i and sentence[i] != sentence[i - 1]:
            active, outside, floor = PRESENT, PRESENT, i
        if i >= until:
            active = PRESENT
        role, claim = cue[i] & ~ASSERTION_BITS, cue[i] & ASSERTION_BITS
        following = cue_end[i] if cue[i] else i + 1
        if role == EITHER:
            j = following + 1 if following + 1 < n and flags[following] & NEWLINE else following
            answer = i > 0 and flags[i - 1] & (COLON | DASH)
            continues = j < n and sentence[j] == sentence[i] and flags[j] & (WORD | COLON)
            role = BEFORE if continues and not (answer and not flags[j] & LOWER and starts_field(flags, j)) else AFTER
        if role == BEFORE:
            # "No evidence of prior infarct" and "no mass to suggest tumour" stay absent.
            if active == PRESENT or claim != HISTORICAL and (active != ABSENT or flags[i - 1] & (COMMA | OPEN)):
                active = claim
            until = following + REACH_AHEAD
        elif role == AFTER:
            _reach_back(flags, i, floor, claim, assertion)
            active, floor = PRESENT, following
        elif role == SCOPE_END:
            active, floor = PRESENT, following
        elif role == FALSE:
            pass
        elif flags[i] & OPEN:
            outside, outside_until = active, until
        elif flags[i] & CLOSE:
            active, until = outside, outside_until
        elif flags[i] & COLON and until != i + REACH_AHEAD and not flags[i - 1] & CONNECTIVE:
            active = PRESENT
        for j in range(i, following):
            assertion[j] = claim if role == AFTER else active
        i = following


@kernel()
def _reach_back(flags: Array, at: int, floor: int, claim: int, assertion: Array) -> None:
    """Cover the clause before a cue: over commas only inside a list, and over one colon to a form's field."""
    in_list, words, brackets = False, 0, 0
    for j in range(at - 1, max(floor, at - REACH_BACK) - 1, -1):
        brackets += bool(flags[j] & CLOSE) - bool(flags[j] & OPEN)
        if words and (brackets < 0 or flags[j] & COLON or flags[j] & COMMA and not in_list):
            return
        in_list |= bool(flags[j] & LIST_WORD)
        words += bool(flags[j] & WORD)
        if assertion[j] != ABSENT:
            assertion[j] = claim
