"""Find people's names: after a title, a label, a verb or a relation; before a credential; or by the lists of names."""

import re
from functools import cache

from nlp_toolkit.privacy.names import (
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
from nlp_toolkit.privacy.wordlists import LISTS, LONGEST_ABBREVIATION, look_up, stop_words_in_any_language

_MOST_WORDS = 3  # in a name, besides its initials
_MOST_PARTS = 6  # with its initials
_MOST_PARTS_BEFORE_CREDENTIAL = 4  # nothing marks where such a name starts
_CREDENTIAL_REACH = 80  # characters, for those parts
_LONGEST_ACRONYM = 4  # capitals; a longer word in capitals is more likely a name
_SHORTEST_NAME = 3  # letters, for a name with little else to show for it

_AFTER_TITLE = re.compile(r"\.?\s{1,3}(?:med\.[ ])?|\.")
_AFTER_LABEL = re.compile(r"(?i:['’]s)?(?:[ ](?i:name))?(?:\(s\))?[ ]?:[ \t]{0,30}")
_AFTER_BY = re.compile(r"[ ](?i:by)(?::\s{0,30}|\s{1,3})")
_AFTER_CONTACT = re.compile(r"(?:[ ](?i:by[ ](?:tele)?phone))?[ ](?i:with|to)[ ]")
_INITIAL_BEFORE = re.compile(r"[a-z,][ ][A-Z]\.[ ]")  # five characters, within a sentence
_INITIAL_AFTER = re.compile(r"[ ][A-Z]\.")

_CREDENTIALS = {word.replace(".", "") for word in LISTS["credentials"]}
_CREDENTIAL_STARTS = {"M", "D", "R", "Ph", "PA"}  # the first word of M.D., PA-C and so on
_LOWER_CASE_TITLES = {"dr", "mr", "mrs", "dhr", "mw"}  # these are no other word
_TITLES_ALSO_RESULTS = {"MX", "PR"}  # a stage and a receptor, which often end a sentence
_TITLES_ALSO_ABBREVIATIONS = {"MR", "MS", "PR", "SR", "DON", "MISS"}  # a scan, a disease and so on
_TITLES_ALSO_NOUNS = {"nurse", "doctor"}
_NAMED_THINGS = {"test", "procedure", "exam", "drug", "specimen", "study", "gene", "site"}  # as in "Test name:"
_STOP_WORDS_ALSO_NAMES = {"will", "may", "long", "mo"}


def person_finders(word: str) -> list[Finder]:
    """Those that this word wakes."""
    lower = word.lower()
    capitalised = word[0].isupper()
    finders: list[Finder] = []
    if is_title(word) and (capitalised or lower in _LOWER_CASE_TITLES):
        finders.append(_after_title)
    if lower in LISTS["name_labels"]:
        finders.append(_after_label)
    if lower in LISTS["by_verbs"] or lower in LISTS["contact_verbs"]:
        finders.append(_after_verb)
    if lower in LISTS["relations"]:
        finders.append(_after_relation)
    if word in _CREDENTIALS or word in _CREDENTIAL_STARTS:
        finders.append(_before_credential)
    if capitalised:
        entry = look_up(word)
        if entry.known and not entry.clinical and len(word) > 1:
            finders.append(_listed_name)
        if word.istitle() and not entry.known and not entry.ordinary and len(word) >= _SHORTEST_NAME:
            finders.append(_unlisted_name)
    return finders


def _person(text: str, at: int, sure: bool, comma: bool = False) -> Span | None:
    """The name that starts at `at`.

    `sure` admits a first word that is also ordinary language (Mr Small), and initials alone. `comma` admits one after
    the first word (Small, Ann).
    """
    start = at
    end = at
    n_words = 0  # initials are not counted
    previous = ""
    for _ in range(_MOST_PARTS):
        part = NAME_PART.match(text, end)
        if not part:
            break
        word = part["word"]
        if part["gap"].startswith(",") and not (comma and n_words == 1):
            break
        if _is_credential(text, part) or _is_next_field(text, part, previous, n_words, sure):
            break
        if n_words == 0 and is_title(word):
            return None  # the title wakes its own finder
        if len(word) == 1:
            is_english_word = word in "AI" and not part["dot"] and not NAME_PART.match(text, part.end())
            if is_english_word:
                break
        else:
            fits = _can_start(word, sure) if n_words == 0 else _can_follow(word, previous, n_words, text[end - 1])
            if not fits:
                break
            n_words += 1
        if end == at:
            start = part.end("gap")
        end = part.end()
        previous = word
        if n_words == _MOST_WORDS:
            break
    found = n_words > 0 or (sure and end > at)
    return Span(start, end, "NAME") if found else None


def _is_credential(text: str, part: re.Match[str]) -> bool:
    word = part["word"]
    at = part.start("word") if len(word) == 1 else part.end()
    return word in _CREDENTIALS or text.startswith(("M.D", "D.O"), at)


def _is_next_field(text: str, part: re.Match[str], previous: str, n_words: int, sure: bool) -> bool:
    """A colon marks a form's next field, unless it follows someone who speaks: "Mrs Velmore:", "Ann Velmore:"."""
    word = part["word"]
    if len(word) == 1 or not text.startswith(":", part.end()):
        return False
    if look_up(word).ordinary:
        return True
    after_title = sure and n_words == 0
    after_first_name = n_words == 1 and look_up(previous).first_name and word.istitle()
    return not (after_title or after_first_name)


def _can_start(word: str, sure: bool) -> bool:
    """Whether a word can be the first of a name."""
    entry = look_up(word)
    if not entry.ordinary or (entry.known and not entry.clinical):
        return True
    return sure and (word.istitle() or entry.known) and word.lower() not in _function_words()


def _can_follow(word: str, previous: str, n_words: int, last_character: str) -> bool:
    """Whether a word goes on a name that has `n_words` so far, and ends in the word or initial `previous`."""
    entry = look_up(word)
    if entry.ordinary:
        surname_is_due = n_words == 1 and (look_up(previous).first_name or len(previous) == 1)
        written_as_surname = entry.surname and word.istitle() and last_character != "."
        return surname_is_due and entry.known and (written_as_surname or not entry.clinical)
    if word.isupper() and not entry.known:
        is_acronym = previous.istitle() and len(word) <= _LONGEST_ACRONYM
        return n_words == 1 and not is_acronym
    return True


@cache
def _function_words() -> frozenset[str]:
    return (stop_words_in_any_language() - _STOP_WORDS_ALSO_NAMES) | {"no", "not"}


def _after_title(text: str, start: int, end: int) -> Span | None:
    """Dr Velmore."""
    title = text[start:end]
    gap = _AFTER_TITLE.match(text, end)
    if not gap or (title.upper() in _TITLES_ALSO_RESULTS and gap[0] != " "):
        return None
    doubtful = title in _TITLES_ALSO_ABBREVIATIONS or title.lower() in _TITLES_ALSO_NOUNS
    name = _person(text, gap.end(), sure=not doubtful)
    if not name or not doubtful:
        return name
    first_word = text[name.start : name.end].split()[0]
    in_capitals = first_word.isupper() and "." in gap[0] and len(first_word) > _LONGEST_ACRONYM  # MR. VELMORE
    plausible = look_up(first_word).known or in_capitals
    return name if plausible and not is_eponym(text, name.end) else None


def _after_label(text: str, start: int, end: int) -> Span | None:
    """Patient: Velmore, Ann."""
    label = _AFTER_LABEL.match(text, end)
    if not label or previous_word(text, start) in _NAMED_THINGS:
        return None
    first = NAME_PART.match(text, label.end())
    surname_first = False
    if first and text.startswith(",", first.end()):
        surname_first = _person(text, first.end() + 1, sure=False) is not None
    return _person(text, label.end(), sure=surname_first, comma=True)


def _after_verb(text: str, start: int, end: int) -> Span | None:
    """Signed by Velmore; discussed with Velmore."""
    link_pattern = _AFTER_BY if text[start:end].lower() in LISTS["by_verbs"] else _AFTER_CONTACT
    link = link_pattern.match(text, end)
    if not link:
        return None
    name = _person(text, link.end(), sure=False, comma=True)
    if not name or is_eponym(text, name.end):
        return None
    written = text[name.start : name.end]
    plausible = " " in written or look_up(written).known or written.istitle()
    return name if plausible else None


def _after_relation(text: str, start: int, end: int) -> Span | None:
    """His wife Ann; her son, Tam Velmore."""
    name = _person(text, end, sure=False)
    if not name and text.startswith((", ", " ("), end):
        name = _person(text, end + len(", "), sure=False)
    if not name or is_eponym(text, name.end):
        return None
    first_word, *other_words = text[name.start : name.end].split()
    if first_word.istitle() and (other_words or text[start:end] == "named"):
        return name
    return name if look_up(first_word).first_name and len(first_word) > LONGEST_ABBREVIATION else None


def _before_credential(text: str, start: int, end: int) -> Span | None:
    """A. Velmore, MD."""
    credential = next((word for word in LISTS["credentials"] if text.startswith(word, start)), None)
    gap = ", " if text.endswith(", ", 0, start) else " "
    if not credential or (credential == "DO" and gap == " "):  # without a comma, DO is the verb
        return None
    name_end = max(0, start - len(gap))
    behind = text_before(text, name_end, _CREDENTIAL_REACH) + " "
    run = length_of_run(behind, _MOST_PARTS_BEFORE_CREDENTIAL, lambda word: len(word) == 1 or could_name(word))
    length = run - 1  # without the space that was added
    return Span(name_end - length, name_end, "NAME") if length >= _SHORTEST_NAME else None


def _listed_name(text: str, start: int, end: int) -> Span | None:
    """Two listed names in a row, or one beside an initial, need no other reason."""
    name = _person(text, start, sure=True, comma=True)
    if not name or is_eponym(text, end) or is_eponym(text, name.end) or text.endswith("-", 0, start):
        return None
    word = text[start:end]
    rest = text[end : name.end]
    if rest.startswith(","):
        if _is_surname_then_first_name(word, rest):
            return name
        name = Span(start, end, "NAME")
        rest = ""
    if _is_first_name_then_surname(word, rest):
        return name

    entry = look_up(word)
    if not entry.surname or entry.ordinary or not word.istitle() or len(word) <= LONGEST_ABBREVIATION:
        return None
    if _INITIAL_BEFORE.fullmatch(text_before(text, start, len(", A. "))):
        return Span(start - len("A. "), name.end, "NAME")
    return name if _INITIAL_AFTER.fullmatch(rest) else None


def _is_surname_then_first_name(word: str, rest: str) -> bool:
    """Of "Smith" and ", Ann B."."""
    pieces = rest.split()  # the comma is the first, unless no space follows it
    first = look_up(word)
    second = look_up(pieces[1] if len(pieces) > 1 else pieces[0])
    is_surname = first.surname and not first.ordinary and len(word) > LONGEST_ABBREVIATION
    return is_surname and second.first_name and not second.ordinary


def _is_first_name_then_surname(word: str, rest: str) -> bool:
    """Of "Ann" and " B. Smith". An initial may stand for the surname."""
    first = look_up(word)
    if not first.first_name or " " not in rest:
        return False
    pieces = [piece.rstrip(".") for piece in rest.split()]
    has_initial = len(pieces[0]) == 1
    last = look_up(pieces[-1])
    if word.istitle() and (has_initial or last.surname or (rest.istitle() and not first.ordinary)):
        return True
    # Capitals say nothing, so the words must be names and nothing else.
    if first.ordinary or len(word) < _SHORTEST_NAME:
        return False
    return (last.surname and not last.ordinary) or (has_initial and "." in rest)


def _unlisted_name(text: str, start: int, end: int) -> Span | None:
    """An unknown word before a listed surname, or set off by commas with an initial."""
    part = NAME_PART.match(text, end)
    if not part or part["gap"] != " " or not part["word"].istitle() or is_eponym(text, part.end()):
        return None
    entry = look_up(part["word"])
    before_surname = entry.surname and not entry.ordinary
    set_off = part["dot"] and text.endswith(", ", 0, start) and text.startswith((",", "?", ")"), part.end())
    return Span(start, part.end(), "NAME") if before_surname or set_off else None
