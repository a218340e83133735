"""Whether the values of a table's column could identify a person, judged by the values themselves."""

import re
from collections.abc import Collection

from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.privacy.wordlists import cities, look_up
from nlp_toolkit.text.dictionary import is_ordinary

LONGEST_VALUE = 60  # characters; a longer one is free text
LONGEST_ABBREVIATION = 5  # letters, all in one case: ERCP, BRCA
MOSTLY_NAMES = 0.6  # of a column's values; then its Baker and its Stone are names too
OTHER_LANGUAGES = ("es", "fr", "de")  # the Dutch list is full of names
_LETTERS = re.compile(r"[^\W\d_]{2,}")


def personal_values(values: Collection[str], privacy: Privacy, places: bool = False) -> set[str]:
    """Among the distinct values of one column. A town or a hospital counts only if `places` do; an address always."""
    personal = {value for value in values if _is_personal(value, privacy, places)}
    could_be_names = set(filter(has_listed_name, values))
    unusual = any(not look_up(word).ordinary for value in could_be_names for word in _LETTERS.findall(value))
    suspects = personal | could_be_names
    if len(suspects) > 1 and (personal or unusual) and len(suspects) >= MOSTLY_NAMES * len(values):
        return {value for value in suspects if places or value in personal or not _is_place(value, privacy)}
    return personal


def has_listed_name(value: str) -> bool:
    """Many ordinary words are also names, so this alone is weak evidence."""
    return any(look_up(word).known for word in _LETTERS.findall(value))


def names_people(values: Collection[str]) -> bool:
    """Whether most of the values hold a listed name that is no ordinary word."""
    named = [any(map(_is_only_a_name, _LETTERS.findall(value))) for value in values]
    return sum(named) > max(1, len(values) / 2)


def _is_personal(value: str, privacy: Privacy, places: bool) -> bool:
    if len(value) > LONGEST_VALUE or any(span.kind != "LOCATION" for span in privacy.spans(value)):
        return True
    if _is_place(value, privacy):
        return places or any(map(str.isdigit, value))
    return any(map(_is_strange, _LETTERS.findall(value)))


def _is_place(value: str, privacy: Privacy) -> bool:
    if any(span.kind == "LOCATION" for span in privacy.spans(value)):
        return True
    could_be_town = not look_up(value).known and not all(
        is_ordinary(word.lower(), "en") for word in _LETTERS.findall(value)
    )
    return could_be_town and value.lower() in cities()


def _is_strange(word: str) -> bool:
    if _is_only_a_name(word):
        return True
    abbreviation = len(word) <= LONGEST_ABBREVIATION and not word.istitle()
    if abbreviation or look_up(word).clinical:
        return False
    return not any(is_ordinary(word.lower(), language) for language in ("en", *OTHER_LANGUAGES))


def _is_only_a_name(word: str) -> bool:
    entry = look_up(word)
    short_code = len(word) <= 3 and not word.istitle()
    return entry.known and not entry.clinical and not short_code and not is_ordinary(word.lower(), "en")
