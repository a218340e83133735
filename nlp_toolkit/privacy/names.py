"""What the finders of people and places share. A name is a run of capitalised words with a reason to be one.

Each finder is woken by one word, `text[start:end]`, and returns a span or None. Every search looks a bounded distance,
which keeps time linear in the text's length.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from nlp_toolkit.privacy.wordlists import LISTS, in_any_language, look_up


class Span(NamedTuple):
    start: int
    end: int
    kind: str


Finder = Callable[[str, int, int], Span | None]

LONGEST_WORD = 40  # characters; no name is longer
_PREVIOUS_WORD_REACH = 24  # characters, for a word and an article

CAPITALISED = r"[^\W\d_a-zß-ÿ][^\W\d_]{0,30}(?:['’-][^\W\d_]{2,30}){0,2}(?![\w-])"  # Ann, ANN, O'Neil, Smith-Jones
_PARTICLES = rf"(?:(?i:{'|'.join(sorted(LISTS['particles']))})[ ]){{0,2}}"  # van der
# The next part of a name: the `gap` before it (HL7 has a caret), the `word`, and the `dot` of an initial.
NAME_PART = re.compile(rf"(?P<gap>,?[ ]{{0,2}}|\^){_PARTICLES}(?P<word>{CAPITALISED})(?P<dot>(?<!\w\w)\.)?")
_PART_BEHIND = re.compile(
    rf"(?<![\w'’-])(?P<word>{CAPITALISED})(?:['’][sS]?)?(?:(?<!\w\w\w)\.|(?<=Med)\.)?[ ](?:(?:and|&|of)[ ])?$"
)
_NEXT_WORDS = re.compile(r"(?:['’][sS]?)?[ -](\w{1,20})(?:[ ](\w{1,20}))?")
_PREVIOUS_WORD = re.compile(r"(\w{1,20})(?:[ ](?i:the|our))?[,(]?[ ]$")
_OPERATION_ENDINGS = ("ectomy", "otomy", "plasty")


def is_eponym(text: str, end: int) -> bool:
    """Whether the name that ends at `end` names a thing: Hodgkin lymphoma, Glasgow Outcome Scale."""
    following = _NEXT_WORDS.match(text, end)
    if not following:
        return False
    first = following[1]
    second = following[2] or ""
    nouns = LISTS["eponym_nouns"]
    if first.lower() in nouns or first.lower().endswith(_OPERATION_ENDINGS):
        return True
    return second.lower() in nouns and first.istitle() and not look_up(first).clinical


def is_title(word: str) -> bool:
    return word.lower() in in_any_language("titles")


def could_name(word: str) -> bool:
    """Whether a capitalised word could be part of a name."""
    entry = look_up(word)
    written_as_name = entry.known and word.istitle()
    return (written_as_name or not entry.ordinary) and not is_title(word)


def length_of_run(behind: str, most_words: int, accept: Callable[[str], bool]) -> int:
    """How many characters at the end of `behind` are accepted capitalised words, each with a space after it."""
    at = len(behind)
    for _ in range(most_words):
        part = _PART_BEHIND.search(behind, max(0, at - LONGEST_WORD), at)
        if not part or not accept(part["word"]):
            break
        at = part.start()
    return len(behind) - at


def text_before(text: str, at: int, length: int) -> str:
    return text[max(0, at - length) : at]


def previous_word(text: str, start: int) -> str:
    """In lower case, passing over "the" and "our"."""
    match = _PREVIOUS_WORD.search(text, max(0, start - _PREVIOUS_WORD_REACH), start)
    return match[1].lower() if match else ""
