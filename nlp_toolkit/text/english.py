"""Whether one report is English enough to redact.

`guess_language` is made for a sample of many reports: it reads only the start of each, and takes a short one for
English or for nothing. Here a wrong guess lets a name out, so there are further tests.
"""

import re

from nlp_toolkit.text.language import LANGUAGES, guess_language, stop_words
from nlp_toolkit.text.wordlists import look_up

STRETCH = 1000  # characters, which is as many as `guess_language` reads
FEWEST_FOREIGN_STOP_WORDS = 2  # one may be an abbreviation, such as "MI"
FEWEST_WORDS_TO_JUDGE = 4
PLAINLY_ENGLISH = (" the ", " of ", " and ", " with ")  # none is a word of our other languages but Dutch "of"
FEWEST_PLAINLY_ENGLISH = 2  # of those; a stretch that has them needs no slower test
LEAST_ORDINARY_SHARE = 0.2  # of words. Even a terse English sentence, all jargon, rarely has fewer


def is_english(text: str) -> bool:
    """Every stretch must be, since an English cover sheet may come before a foreign report."""
    step = STRETCH // 2
    starts = range(0, max(len(text) - step, 1), step)
    return not any(_is_foreign(text[start : start + STRETCH]) for start in starts)


def _is_foreign(text: str) -> bool:
    lower = text.lower()
    if sum(word in lower for word in PLAINLY_ENGLISH) >= FEWEST_PLAINLY_ENGLISH:
        return False
    if guess_language(text) not in ("en", None):
        return True
    words = re.findall(r"[^\W\d_]{2,}", lower)
    return _has_foreign_stop_words(set(words)) or _lacks_ordinary_words(words)


def _has_foreign_stop_words(words: set[str]) -> bool:
    english = words & stop_words("en")
    foreign_count = max(len((words - english) & stop_words(language)) for language in LANGUAGES)
    return foreign_count >= FEWEST_FOREIGN_STOP_WORDS and foreign_count > len(english)


def _lacks_ordinary_words(words: list[str]) -> bool:
    """For languages with no list of stop words here. Words of two letters are shared by too many of them."""
    ordinary = [look_up(word).ordinary for word in words if len(word) > 2]
    return len(ordinary) >= FEWEST_WORDS_TO_JUDGE and sum(ordinary) < LEAST_ORDINARY_SHARE * len(ordinary)
