"""How a report is laid out: its cues, sentences and sections, and the dates and signatures that cleaning drops.

Each function takes the tokens of one report, and writes into the arrays given last.
"""

import numpy as np

from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.lexicon import (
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
    SIGNATURE,
    STOP,
    TITLE,
    WORD,
    YEAR,
)

Array = np.ndarray
WRAPPED_LINE = 55  # characters; a shorter line ended on purpose
SIGNATURE_WORDS = 6


@kernel()
def match_phrases(
    flags: Array, symbol: Array, step: Array, meaning: Array, cue: Array, cue_end: Array, heading: Array
) -> None:
    """Mark the first token of each longest cue, and of each heading."""
    n, taken, heading_taken = len(flags), 0, 0
    for i in range(n):
        state, j = step[0, symbol[i]], i + 1
        free, heading_free = i >= taken, i >= heading_taken
        while state:
            if meaning[state, 0] and free:
                cue[i], cue_end[i], taken = meaning[state, 0], j, j
            if meaning[state, 1] and heading_free:
                before = flags[i - 1] if i else NEWLINE
                after = flags[j] if j < n else NEWLINE
                capitals = not flags[i] & (LOWER | TITLE)
                inline = after & COLON and (not before & WORD or (capitals or flags[i] & TITLE) and not before & TITLE)
                alone = (
                    before & NEWLINE and after & NEWLINE and (not flags[i] & LOWER or i < 2 or not flags[i - 2] & WORD)
                )
                apart = (
                    not before & WORD and not flags[i] & LOWER and after & FULL_STOP and before & (END_MARK | NEWLINE)
                )
                leading = capitals and before & (END_MARK | NEWLINE) and after & (TITLE | DASH)
                if inline or alone or apart or leading:
                    heading[i], heading_taken = meaning[state, 1], j
            if j + 1 < n and flags[j] & NEWLINE and not flags[j + 1] & TITLE and not heading[i]:
                j += 1
            state = step[state, symbol[j]] if j < n else 0
            j += 1


@kernel()
def starts_field(flags: Array, at: int) -> bool:
    """Whether a few words and a colon follow, as on a form."""
    for j in range(at, min(len(flags), at + 6)):
        if not flags[j] & (WORD | DASH):
            return bool(flags[j] & COLON)
    return False


@kernel()
def find_sentences(flags: Array, start: Array, end: Array, heading: Array, sentence: Array, section: Array) -> None:
    n, number, current, line_start, ended = len(flags), 0, 0, 0, False
    for i in range(n):
        if heading[i]:
            current = heading[i]
        if ended or heading[i]:
            number, ended = number + 1, False
        sentence[i], section[i] = number, current
        before = flags[i - 1] if i else NEWLINE
        after = flags[i + 1] if i + 1 < n else NEWLINE
        if flags[i] & FULL_STOP:
            ended = not (before & ABBREVIATION and not after & TITLE or before & CONNECTIVE and not before & INITIAL)
        elif flags[i] & END_MARK:
            ended = i > 0 and end[i - 1] == start[i] or not after & WORD
        elif flags[i] & NEWLINE:
            numbered = after & (NUMBER | INITIAL) and i + 2 < n and not flags[i + 2] & (WORD | COMMA)
            unfinished = before & (CONNECTIVE | COMMA | COLON) and not before & INITIAL
            long = start[i] - line_start >= (WRAPPED_LINE * 2 // 3 if after & LOWER else WRAPPED_LINE)
            wrapped = unfinished or long and not after & (TITLE | DASH) and not numbered
            ended = not wrapped or starts_field(flags, i + 1) or bool(after & NEWLINE)
            line_start = end[i]


@kernel()
def find_noise(flags: Array, cue: Array, cue_end: Array, heading: Array, noise: Array) -> None:
    """Mark dates, times and signatures."""
    n = len(flags)
    for i in range(n):
        if flags[i] & DATE or flags[i] & CLOCK and (i > 0 and noise[i - 1] or i > 1 and noise[i - 2]):
            noise[i] = True
        elif flags[i] & MERIDIEM and i and flags[i - 1] & (CLOCK | DAY | DATE):
            noise[i - 1] = noise[i] = True
        elif flags[i] & MONTH:
            j = i - 2 if i > 1 and flags[i - 1] & (FULL_STOP | DASH | CONNECTIVE) else i - 1
            if j >= 0 and flags[j] & DAY:
                noise[j] = noise[i] = True
            j = i + 1
            for part in (DAY, YEAR):
                k = j + 1 if j + 1 < n and flags[j] & (FULL_STOP | DASH | COMMA | CONNECTIVE) else j
                if k < n and flags[k] & part:
                    noise[k] = noise[i] = True
                    j = k + 1
        if cue[i] == SIGNATURE:
            j, words = cue_end[i], 0
            while j < n and words < SIGNATURE_WORDS and not cue[j] and not heading[j]:
                ends = flags[j] & (END_MARK | NEWLINE) and words and not flags[j - 1] & (INITIAL | ABBREVIATION)
                if ends or flags[j] & LOWER and not flags[j] & (STOP | ABBREVIATION):
                    break
                words += bool(flags[j] & WORD) and not flags[j] & (INITIAL | ABBREVIATION)
                j += 1
            for k in range(i, j):
                noise[k] = True
