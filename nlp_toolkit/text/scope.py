"""How far each cue reaches: which tokens are absent, uncertain, historical, hypothetical or about family."""

from nlp_toolkit.arrays import Ints
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.flags import CLOSE, COLON, COMMA, CONNECTIVE, DASH, LIST_WORD, LOWER, NEWLINE, OPEN, WORD
from nlp_toolkit.text.layout import flags_at, starts_field
from nlp_toolkit.text.lexicon import (
    ABSENT,
    AFTER,
    ASSERTION_BITS,
    BEFORE,
    EITHER,
    FALSE,
    HISTORICAL,
    PRESENT,
    SCOPE_END,
)

REACH_AHEAD = 45  # tokens; one "no" can govern a long list of findings
REACH_BACK = 14  # tokens; what comes before "not seen" is one clause


@kernel()
def _looks_ahead(flags: Ints, sentence: Ints, at: int, cue_end: int) -> bool:
    """Whether a cue that can look either way qualifies what follows it."""
    following = cue_end
    if following + 1 < len(flags) and flags[following] & NEWLINE:
        following += 1
    if following >= len(flags) or sentence[following] != sentence[at] or not flags[following] & (WORD | COLON):
        return False
    # In "Necrosis: no Margins: clear", it answers one field of a form and the next field follows.
    is_answer = flags_at(flags, at - 1) & (COLON | DASH)
    return not (is_answer and not flags[following] & LOWER and starts_field(flags, following))


@kernel(inline="always")
def _takes_over(claim: int, active: int, flags_before: int) -> bool:
    """Whether a cue replaces the active one, within whose reach it is."""
    if claim == HISTORICAL:  # "no evidence of prior infarct" stays absent
        return False
    if active == ABSENT:  # so does "no mass to suggest tumour", unless a new clause has begun
        return bool(flags_before & (COMMA | OPEN))
    return True


@kernel()
def _reach_back(flags: Ints, at: int, clause_start: int, claim: int, assertion: Ints) -> None:
    """Cover the clause before a cue: over commas only inside a list, and over one colon to a form's field."""
    in_list = False
    seen_word = False
    bracket_depth = 0
    furthest = max(clause_start, at - REACH_BACK)
    for j in range(at - 1, furthest - 1, -1):
        if flags[j] & CLOSE:
            bracket_depth += 1
        if flags[j] & OPEN:
            bracket_depth -= 1
        is_boundary = bracket_depth < 0 or flags[j] & COLON or (flags[j] & COMMA and not in_list)
        if seen_word and is_boundary:
            return
        if flags[j] & LIST_WORD:
            in_list = True
        if flags[j] & WORD:
            seen_word = True
        if assertion[j] != ABSENT:
            assertion[j] = claim


@kernel()
def apply_cues(flags: Ints, cue: Ints, cue_end: Ints, sentence: Ints, assertion: Ints) -> None:
    """Write each token's assertion, for one report. The nearest cue wins."""
    active = PRESENT  # the claim of the latest cue that looks ahead
    active_until = 0
    outside_brackets = PRESENT  # what to go back to at a closing bracket
    outside_brackets_until = 0
    clause_start = 0  # no cue reaches back beyond this
    i = 0
    while i < len(flags):
        if i > 0 and sentence[i] != sentence[i - 1]:
            active = PRESENT
            outside_brackets = PRESENT
            clause_start = i
        if i >= active_until:
            active = PRESENT

        role = cue[i] & ~ASSERTION_BITS
        claim = cue[i] & ASSERTION_BITS
        following = cue_end[i] if cue[i] else i + 1
        if role == EITHER:
            role = BEFORE if _looks_ahead(flags, sentence, i, following) else AFTER

        if role == BEFORE:
            if active == PRESENT or _takes_over(claim, active, flags[i - 1]):
                active = claim
            active_until = following + REACH_AHEAD
        elif role == AFTER:
            _reach_back(flags, i, clause_start, claim, assertion)
            active = PRESENT
            clause_start = following
        elif role == SCOPE_END:
            active = PRESENT
            clause_start = following
        elif role == FALSE:
            pass
        elif flags[i] & OPEN:
            outside_brackets = active
            outside_brackets_until = active_until
        elif flags[i] & CLOSE:
            active = outside_brackets
            active_until = outside_brackets_until
        elif flags[i] & COLON:  # it ends the reach, unless it brings in the cue's own list: "negative for: ..."
            follows_cue = active_until == i + REACH_AHEAD
            if not follows_cue and not flags[i - 1] & CONNECTIVE:
                active = PRESENT

        for j in range(i, following):
            assertion[j] = claim if role == AFTER else active
        i = following
