"""Find the names of institutions and cities. Addresses have a shape, and are in rules/identifiers.toml."""

import re

from nlp_toolkit.privacy.names import (
    CAPITALISED,
    NAME_PART,
    Finder,
    Span,
    could_name,
    is_eponym,
    is_title,
    length_of_run,
    previous_word,
    text_before,
)
from nlp_toolkit.privacy.wordlists import (
    LISTS,
    cities,
    city_starts,
    in_any_language,
    look_up,
    stop_words_in_any_language,
)

_MOST_WORDS_BEFORE_INSTITUTION = 5  # before the word Hospital, say
_INSTITUTION_REACH = 100  # characters, for those words
_MOST_WORDS_IN_VISITED_PLACE = 4  # more is a heading or a sentence in capitals
_MOST_WORDS_IN_CITY = 3  # Salt Lake City
_ACRONYM_LENGTHS = range(3, 6)  # MGH, UCSF, MSKCC
_SHORTEST_CITY = 3  # letters; NYC
_SHORTEST_CITY_IN_CAPITALS = 5  # letters; a shorter word in capitals is more likely an abbreviation
_HEADING_REACH = 10  # characters, for the words of _HEADING_GOES_ON
_LANDMARK_REACH = 12  # characters, for the words of _LANDMARK_BEFORE

_BEFORE_PLACE = re.compile(r"(?:[ ](?:to|from|in))?[ ](?:the[ ]|our[ ])?")
_STATE = re.compile(r",[ ][A-Z]{2}\b(?![ ][A-Z]{2})(?:[ ]\d{5})?")
_INSTITUTION_TAIL = re.compile(
    rf"[ ](?:of|for)[ ]{CAPITALISED}(?:[ ]{CAPITALISED})?|\.?[ ](?:System|Group|Cent(?:er|re))"
)
_FACILITY = re.compile(
    r"(?:['’]s)?[ ](?:\w{3,12}[ ])?(?:clinic|hospital|office|facility|branch|(?:medical|health)[ ]center)\b"
)
_HEADING_GOES_ON = re.compile(r":|[ ](?i:course|history|record|number|problems?)\b")  # Brief Hospital Course
_LANDMARK_BEFORE = re.compile(r"(?:Hospital|Clinic|Center|Street|Avenue),?[ ]$")
_LETTERS = re.compile(r"[^\W\d_]{2,}")

_PLACE_PREPOSITIONS = {"in", "from", "at", "to", "of", "near"}
_CARE_VERBS = {"admitted", "transferred", "referred", "presented", "discharged", "moved", "visit", "visited", "lives"}
_CARE_ENDINGS = ("ed", "seen", "up", "visit", "ment", "surgery", "care")  # treated at, follow-up at, appointment at
_ALWAYS_INSTITUTIONS = {"hospital", "clinic", "infirmary", "hospice", "memorial", "healthcare"}
_KINDS_OF_CENTRE = {"medical", "health", "cancer"}


def place_finders(word: str) -> list[Finder]:
    """Those that this word wakes."""
    lower = word.lower()
    capitalised = word[0].isupper()
    finders: list[Finder] = []
    if capitalised and lower in LISTS["institutions"]:
        finders.append(_institution)
    if lower in ("at", "@", "from") or lower in _CARE_VERBS:
        finders.append(_visited_place)
    if capitalised and not look_up(word).clinical and len(word) >= _SHORTEST_CITY and lower in city_starts():
        finders.append(_city)
    return finders


def _institution(text: str, start: int, end: int) -> Span | None:
    """Velmore General Hospital; Institute of Velmore."""
    word = text[start:end]
    in_capitals = word.isupper()

    def belongs(part: str) -> bool:
        if in_capitals and look_up(part).clinical:
            return False
        return part.lower() not in stop_words_in_any_language()

    behind = text_before(text, start, _INSTITUTION_REACH)
    name_start = start - length_of_run(behind, _MOST_WORDS_BEFORE_INSTITUTION, belongs)
    tail = _INSTITUTION_TAIL.match(text, end)
    name_end = tail.end() if tail else end
    if _HEADING_GOES_ON.match(text, name_end, name_end + _HEADING_REACH):
        return None

    other_words = _LETTERS.findall(text[name_start:start] + text[end:name_end])
    after_preposition = not in_capitals and previous_word(text, name_start) in _PLACE_PREPOSITIONS
    if word.lower() in _ALWAYS_INSTITUTIONS or after_preposition:
        has_initials = not in_capitals and any(part.isupper() and len(part) == 2 for part in other_words)  # LA General
        is_named = has_initials or any(not look_up(part).clinical for part in other_words)
    else:
        is_named = any(map(_is_proper, other_words))
    is_centre = word.lower() in ("center", "centre") and previous_word(text, start) in _KINDS_OF_CENTRE
    is_named_centre = is_centre and len(other_words) > 1
    return Span(name_start, name_end, "LOCATION") if is_named or is_named_centre else None


def _is_proper(word: str) -> bool:
    return could_name(word) and not look_up(word).clinical


def _visited_place(text: str, start: int, end: int) -> Span | None:
    """Seen at Cedar Crest; admitted to UCSF."""
    waking_word = text[start:end]
    link = _BEFORE_PLACE.match(text, end)
    if not link or not (waking_word.islower() or waking_word == "@"):
        return None
    words, name_end = _capitalised_words(text, link.end())
    if not words or is_eponym(text, name_end) or is_title(words[0]) or words[0].lower() in in_any_language("months"):
        return None

    is_about_care = waking_word in _CARE_VERBS or (
        waking_word != "from" and previous_word(text, start).endswith(_CARE_ENDINGS)
    )
    if words[-1].isupper():
        is_place = is_about_care and len(words[0]) in _ACRONYM_LENGTHS and not look_up(words[0]).ordinary
    else:
        is_place = any(map(_is_proper, words)) and (is_about_care or len(words) > 1)
    if not is_place:
        return None
    facility = _FACILITY.match(text, name_end)
    return Span(link.end(), facility.end() if facility else name_end, "LOCATION")


def _capitalised_words(text: str, at: int) -> tuple[list[str], int]:
    """Those from `at` up to a comma or an initial, and where they end."""
    words = []
    for _ in range(_MOST_WORDS_IN_VISITED_PLACE):
        part = NAME_PART.match(text, at)
        if not part or "," in part["gap"] or len(part["word"]) == 1:
            break
        words.append(part["word"])
        at = part.end()
    return words, at


def _city(text: str, start: int, end: int) -> Span | None:
    """Lives in Chicago; Mobile, AL; the Denver clinic. Many cities are also words or names, so each needs a reason."""
    name_end = _end_of_longest_city(text, start, end)
    if name_end is None or is_eponym(text, name_end):
        return None
    name = text[start:name_end]
    state = _STATE.match(text, name_end)
    facility = _FACILITY.match(text, name_end)
    suffix = state or facility
    span = Span(start, suffix.end() if suffix else name_end, "LOCATION")
    if state and name.istitle():
        return span

    is_one_word = name_end == end
    could_be_abbreviation = len(name) < _SHORTEST_CITY_IN_CAPITALS and not name.istitle() and name != "NYC"
    if is_one_word and (look_up(name).ordinary or could_be_abbreviation):
        return None
    if name.istitle() and (facility or _LANDMARK_BEFORE.search(text_before(text, start, _LANDMARK_REACH))):
        return span
    could_be_eponym = (
        is_one_word and text.endswith(("of ", "OF "), 0, start) and look_up(name).known
    )  # pouch of Douglas
    return span if previous_word(text, start) in _PLACE_PREPOSITIONS and not could_be_eponym else None


def _end_of_longest_city(text: str, start: int, end: int) -> int | None:
    word_ends = [end]
    while len(word_ends) < _MOST_WORDS_IN_CITY:
        part = NAME_PART.match(text, word_ends[-1])
        if not part or part["gap"] != " ":
            break
        word_ends.append(part.end("word"))
    for word_end in reversed(word_ends):
        if text[start:word_end].lower() in cities():
            return word_end
    return None
