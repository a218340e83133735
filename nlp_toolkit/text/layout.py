"""How a report is laid out: its cues, sentences and sections, and the dates and signatures that cleaning drops.

Each public function takes the tokens of one report, and writes into the arrays given last.
`flags[i] & (A | B)` asks whether token i has either flag.
"""

from nlp_toolkit.arrays import Bools, Ints
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.flags import (
    ABBREVIATION,
    CLOCK,
    COLON,
    COMMA,
    CONNECTIVE,
    DASH,
    DATE,
    DAY,
    END_MARK,
    FULL_STOP,
    INITIAL,
    LOWER,
    MERIDIEM,
    MONTH,
    NEWLINE,
    NUMBER,
    STOP,
    TITLE,
    WORD,
    YEAR,
)
from nlp_toolkit.text.lexicon import CUE_COLUMN, HEADING_COLUMN, SIGNATURE

WRAPPED_LINE = 55  # characters; a shorter line ended on purpose
WRAPPED_BEFORE_LOWER_CASE = 36  # characters; less will do when the next line starts in lower case
SIGNATURE_WORDS = 6  # enough for a name and its credentials
FIELD_TOKENS = 6  # the name of a form's field is short; this counts its colon


@kernel(inline="always")
def flags_at(flags: Ints, at: int) -> int:
    """A token's flags. Beyond either end, a report has line breaks."""
    return flags[at] if 0 <= at < len(flags) else NEWLINE


@kernel()
def starts_field(flags: Ints, at: int) -> bool:
    """Whether a few words and a colon follow, as on a form."""
    for j in range(at, min(len(flags), at + FIELD_TOKENS)):
        if not flags[j] & (WORD | DASH):
            return bool(flags[j] & COLON)
    return False


@kernel()
def _is_set_as_heading(flags: Ints, first: int, end: int) -> bool:
    """Whether the tokens from `first` to `end`, which spell a heading, are also laid out as one."""
    before = flags_at(flags, first - 1)
    after = flags_at(flags, end)
    capitalised = not flags[first] & LOWER
    all_capitals = not flags[first] & (LOWER | TITLE)
    opens_sentence = before & (END_MARK | NEWLINE)

    if after & COLON:  # "Findings: ...", but not the end of a longer name such as "Operative Findings:"
        if not before & WORD:
            return True
        if (all_capitals or flags[first] & TITLE) and not before & TITLE:
            return True
    if before & NEWLINE and after & NEWLINE:  # on its own line, and not the last word of a wrapped sentence
        follows_word = flags_at(flags, first - 2) & WORD
        if capitalised or not follows_word:
            return True
    if opens_sentence and capitalised and after & FULL_STOP and not before & WORD:  # "Findings. ..."
        return True
    return bool(opens_sentence and all_capitals and after & (TITLE | DASH))  # "FINDINGS The ..."


@kernel()
def match_phrases(
    flags: Ints, symbol: Ints, step: Ints, meaning: Ints, cue: Ints, cue_end: Ints, heading: Ints
) -> None:
    """Mark the first token of each longest cue, and of each heading."""
    n_tokens = len(flags)
    last_cue_end = 0
    last_heading_end = 0
    for i in range(n_tokens):
        outside_cue = i >= last_cue_end
        outside_heading = i >= last_heading_end
        state = step[0, symbol[i]]
        end = i + 1
        while state:
            if meaning[state, CUE_COLUMN] and outside_cue:
                cue[i] = meaning[state, CUE_COLUMN]
                cue_end[i] = end
                last_cue_end = end
            if meaning[state, HEADING_COLUMN] and outside_heading and _is_set_as_heading(flags, i, end):
                heading[i] = meaning[state, HEADING_COLUMN]
                last_heading_end = end
            if end + 1 < n_tokens and flags[end] & NEWLINE and not flags[end + 1] & TITLE and not heading[i]:
                end += 1  # a phrase may run over a wrapped line
            state = step[state, symbol[end]] if end < n_tokens else 0
            end += 1


@kernel(inline="always")
def _full_stop_ends_sentence(before: int, after: int) -> bool:
    abbreviated = before & ABBREVIATION and not after & TITLE
    unfinished = before & CONNECTIVE and not before & INITIAL
    return not (abbreviated or unfinished)


@kernel()
def _line_break_ends_sentence(flags: Ints, at: int, line_length: int) -> bool:
    before = flags_at(flags, at - 1)
    after = flags_at(flags, at + 1)
    if after & NEWLINE or starts_field(flags, at + 1):
        return True
    if before & (CONNECTIVE | COMMA | COLON) and not before & INITIAL:
        return False
    numbered = after & (NUMBER | INITIAL) and at + 2 < len(flags) and not flags[at + 2] & (WORD | COMMA)
    if numbered or after & (TITLE | DASH):
        return True
    shortest_wrapped = WRAPPED_BEFORE_LOWER_CASE if after & LOWER else WRAPPED_LINE
    return line_length < shortest_wrapped


@kernel()
def find_sentences(flags: Ints, start: Ints, end: Ints, heading: Ints, sentence: Ints, section: Ints) -> None:
    """Give each token the number of its sentence, and the code of the latest heading."""
    current_sentence = 0
    current_section = 0
    line_start = 0
    ended = False
    for i in range(len(flags)):
        if heading[i]:
            current_section = heading[i]
        if ended or heading[i]:
            current_sentence += 1
            ended = False
        sentence[i] = current_sentence
        section[i] = current_section
        if flags[i] & FULL_STOP:
            ended = _full_stop_ends_sentence(flags_at(flags, i - 1), flags_at(flags, i + 1))
        elif flags[i] & END_MARK:  # "fracture?" ends one, and the "?" of "left ?fracture" does not
            attached = i > 0 and end[i - 1] == start[i]
            ended = attached or not flags_at(flags, i + 1) & WORD
        elif flags[i] & NEWLINE:
            ended = _line_break_ends_sentence(flags, i, start[i] - line_start)
            line_start = end[i]


@kernel()
def _mark_written_date(flags: Ints, month: int, noise: Bools) -> None:
    """Mark a month's name with the day and year beside it, if it has either: 3rd of May, May 3, 2031."""
    day = month - 1
    if month > 1 and flags[day] & (FULL_STOP | DASH | CONNECTIVE):
        day -= 1
    if flags_at(flags, day) & DAY:
        noise[day] = True
        noise[month] = True
    following = month + 1
    for part in (DAY, YEAR):
        at = following
        if flags_at(flags, at) & (FULL_STOP | DASH | COMMA | CONNECTIVE) and at + 1 < len(flags):
            at += 1
        if flags_at(flags, at) & part:
            noise[at] = True
            noise[month] = True
            following = at + 1


@kernel()
def _signature_end(flags: Ints, cue: Ints, heading: Ints, at: int) -> int:
    """Where the name that starts at `at` ends."""
    words = 0
    while at < len(flags) and words < SIGNATURE_WORDS and not cue[at] and not heading[at]:
        ends_sentence = flags[at] & (END_MARK | NEWLINE) and not flags[at - 1] & (INITIAL | ABBREVIATION)
        is_prose = flags[at] & LOWER and not flags[at] & (STOP | ABBREVIATION)
        if is_prose or (ends_sentence and words > 0):
            break
        if flags[at] & WORD and not flags[at] & (INITIAL | ABBREVIATION):
            words += 1
        at += 1
    return at


@kernel()
def find_noise(flags: Ints, cue: Ints, cue_end: Ints, heading: Ints, noise: Bools) -> None:
    """Mark dates, times and signatures."""
    for i in range(len(flags)):
        if flags[i] & DATE:
            noise[i] = True
        elif flags[i] & CLOCK:  # 2:30 is a time only just after a date; elsewhere it may be a ratio or a position
            if (i > 0 and noise[i - 1]) or (i > 1 and noise[i - 2]):
                noise[i] = True
        elif flags[i] & MERIDIEM and flags_at(flags, i - 1) & (CLOCK | DAY | DATE):
            noise[i - 1] = True
            noise[i] = True
        elif flags[i] & MONTH:
            _mark_written_date(flags, i, noise)
        if cue[i] == SIGNATURE:
            for j in range(i, _signature_end(flags, cue, heading, cue_end[i])):
                noise[j] = True
