"""People, institutions and cities: a name is a run of capitalised words with a reason to be one.

Each finder is woken by one word, `text[start:end]`, and returns a span or None.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from nlp_toolkit.privacy.wordlists import LISTS, cities, city_starts, in_any_language, look_up


class Span(NamedTuple):
    start: int
    end: int
    kind: str


Finder = Callable[[str, int, int], Span | None]

_CAPITALISED = r"[^\W\d_a-zß-ÿ][^\W\d_]{0,30}(?:['’-][^\W\d_]{2,30}){0,2}(?![\w-])"
_PARTICLES = rf"(?:(?i:{'|'.join(sorted(LISTS['particles']))})[ ]){{0,2}}"
_PART = re.compile(rf"(?P<gap>,?[ ]{{0,2}}|\^){_PARTICLES}(?P<word>{_CAPITALISED})(?P<dot>(?<!\w\w)\.)?")
_PART_BEHIND = re.compile(
    rf"(?<![\w'’-])(?P<word>{_CAPITALISED})(?:['’][sS]?)?(?:(?<!\w\w\w)\.|(?<=Med)\.)?[ ](?:(?:and|&|of)[ ])?$"
)
_NEXT_WORD = re.compile(r"(?:['’][sS]?)?[ -](\w{1,20})(?:[ ](\w{1,20}))?")
_PREVIOUS_WORD = re.compile(r"(\w{1,20})(?:[ ](?i:the|our))?[,(]?[ ]$")
_AFTER_TITLE = re.compile(r"\.?\s{1,3}(?:med\.[ ])?|\.")
_AFTER_LABEL = re.compile(r"(?i:['’]s)?(?:[ ](?i:name))?(?:\(s\))?[ ]?:[ \t]{0,30}")
_AFTER_BY = re.compile(r"[ ](?i:by)(?::\s{0,30}|\s{1,3})")
_AFTER_CONTACT = re.compile(r"(?:[ ](?i:by[ ](?:tele)?phone))?[ ](?i:with|to)[ ]")
_BEFORE_PLACE = re.compile(r"(?:[ ](?:to|from|in))?[ ](?:the[ ]|our[ ])?")
_STATE = re.compile(r",[ ][A-Z]{2}\b(?![ ][A-Z]{2})(?:[ ]\d{5})?")
_PLACE_TAIL = re.compile(
    rf"(?:[ ](?:of|for)[ ]{_CAPITALISED}(?:[ ]{_CAPITALISED})?|\.?[ ](?:System|Group|Cent(?:er|re)))?"
)
_FACILITY = re.compile(
    r"(?:['’]s)?[ ](?:\w{3,12}[ ])?(?:clinic|hospital|office|facility|branch|(?:medical|health)[ ]center)\b"
)
_CREDENTIALS = {word.replace(".", "") for word in LISTS["credentials"]}
_PLACE_PREPOSITIONS = {"in", "from", "at", "to", "of", "near"}
_CARE_VERBS = {
    "admitted",
    "transferred",
    "referred",
    "presented",
    "discharged",
    "moved",
    "visit",
    "visited",
    "lives",
}


def finders_for(word: str) -> list[Finder]:
    lower, capitalised = word.lower(), word[0].isupper()
    known = look_up(word) if capitalised else None
    reasons = {
        _after_title: lower in in_any_language("titles") and (capitalised or lower in ("dr", "mr", "mrs", "dhr", "mw")),
        _after_label: lower in LISTS["name_labels"],
        _after_verb: lower in LISTS["by_verbs"] or lower in LISTS["contact_verbs"],
        _after_relation: lower in LISTS["relations"],
        _before_credential: word in _CREDENTIALS or word in ("M", "D", "R", "Ph", "PA"),
        _listed_name: known and known.known and not known.clinical and len(word) > 1,
        _unlisted_name: known and word.istitle() and not known.known and not known.ordinary and len(word) > 2,
        _institution: capitalised and lower in LISTS["institutions"],
        _visited_place: lower in ("at", "@", "from") or lower in _CARE_VERBS,
        _city: known and not known.clinical and len(word) > 2 and lower in city_starts(),
    }
    return [finder for finder, wakes in reasons.items() if wakes]


def is_eponym(text: str, end: int) -> bool:
    following = _NEXT_WORD.match(text, end)
    if not following:
        return False
    first, second = following[1], (following[2] or "").lower()
    nouns = LISTS["eponym_nouns"]
    operation = first.lower().endswith(("ectomy", "otomy", "plasty"))
    return first.lower() in nouns or operation or second in nouns and first.istitle() and not look_up(first).clinical


def _person(text: str, at: int, sure: bool, comma: bool = False) -> Span | None:
    """The name that starts at `at`. `sure` admits a first word that is also ordinary language (Mr Small)."""
    start, end, words, last = at, at, 0, ""
    for _ in range(6):
        part = _PART.match(text, end)
        if not part or part["gap"].startswith(",") and not (comma and words == 1):
            break
        word, entry = part["word"], look_up(part["word"])
        after = part.end() if len(word) > 1 else part.start("word")
        # A colon marks a form's next field, except after a title's only name or after a first name.
        speaker = not entry.ordinary and (
            sure and not words or words == 1 and look_up(last).first_name and word.istitle()
        )
        if (
            word in _CREDENTIALS
            or text.startswith(("M.D", "D.O"), after)
            or text.startswith(":", after)
            and not speaker
        ):
            break
        if word.lower() in in_any_language("titles") and not words:
            return None  # the title wakes its own finder
        if len(word) == 1:
            if not part["dot"] and word in "AI" and not _PART.match(text, part.end()):
                break
        else:
            expected = not words or look_up(last).first_name and words == 1 or len(last) == 1 and words < 2
            family_name = entry.surname and word.istitle() and words and text[end - 1] != "."
            if entry.ordinary and not (
                sure and not words and (word.istitle() or entry.known) and word.lower() not in _function_words()
                or expected and entry.known and (not entry.clinical or family_name)
            ):  # fmt: skip
                break
            if words and word.isupper() and not entry.known and (last.istitle() and len(word) < 5 or words > 1):
                break
            words += 1
        if end == at:
            start = part.end("gap")
        end, last = part.end(), word
        if words == 3:
            break
    return Span(start, end, "NAME") if words or sure and end > at else None


def _function_words() -> frozenset[str]:
    return in_any_language("stop") - {"will", "may", "long", "mo"} | {"no", "not"}


def _after_title(text: str, start: int, end: int) -> Span | None:
    gap = _AFTER_TITLE.match(text, end)
    if not gap or text[start:end].upper() in ("MX", "PR") and gap[0] != " ":  # a stage or a receptor ends a sentence
        return None
    # MR and MS are also a scan and a disease, and "Nurse" or "Doctor" can simply start a sentence.
    doubtful = text[start:end] in ("MR", "MS", "PR", "SR", "DON", "MISS") or text[start:end].lower() in (
        "nurse",
        "doctor",
    )
    name = _person(text, gap.end(), sure=not doubtful)
    if name and doubtful:
        word = text[name.start : name.end].split()[0]
        shouted = word.isupper() and "." in gap[0] and len(word) > 4
        return name if (look_up(word).known or shouted) and not is_eponym(text, name.end) else None
    return name


def _after_label(text: str, start: int, end: int) -> Span | None:
    label = _AFTER_LABEL.match(text, end)
    previous = _previous_word(text, start)
    if not label or previous in ("test", "procedure", "exam", "drug", "specimen", "study", "gene", "site"):
        return None
    first = _PART.match(text, label.end())
    surname_first = first and text.startswith(",", first.end()) and _person(text, first.end() + 1, sure=False)
    return _person(text, label.end(), sure=bool(surname_first), comma=True)


def _after_verb(text: str, start: int, end: int) -> Span | None:
    link = (_AFTER_BY if text[start:end].lower() in LISTS["by_verbs"] else _AFTER_CONTACT).match(text, end)
    name = link and _person(text, link.end(), sure=False, comma=True)
    if not name or is_eponym(text, name.end):
        return None
    written = text[name.start : name.end]
    return name if " " in written or look_up(written).known or written.istitle() else None


def _after_relation(text: str, start: int, end: int) -> Span | None:
    name = _person(text, end, sure=False) or text.startswith((", ", " ("), end) and _person(text, end + 2, sure=False)
    if not name or is_eponym(text, name.end):
        return None
    words = text[name.start : name.end].split()
    plausible = words[0].istitle() and (len(words) > 1 or text[start:end] == "named")
    return name if plausible or look_up(words[0]).first_name and len(words[0]) > 3 else None


def _before_credential(text: str, start: int, end: int) -> Span | None:
    written = next((word for word in LISTS["credentials"] if text.startswith(word, start)), None)
    comma = text.endswith(", ", 0, start)
    if not written or written == "DO" and not comma:
        return None
    stop = start - 1 - comma
    first = _run_behind(text[max(0, stop - 80) : stop] + " ", 4, lambda word: len(word) == 1 or _could_name(word))
    return Span(stop - first + 1, stop, "NAME") if first > 3 else None


def _could_name(word: str) -> bool:
    entry = look_up(word)
    return (not entry.ordinary or entry.known and word.istitle()) and word.lower() not in in_any_language("titles")


def _listed_name(text: str, start: int, end: int) -> Span | None:
    """Two listed names in a row, or one beside an initial, need no other reason."""
    word = text[start:end]
    entry, name = look_up(word), _person(text, start, sure=True, comma=True)
    if not name or is_eponym(text, end) or is_eponym(text, name.end) or text.endswith("-", 0, start):
        return None
    rest = text[end : name.end]
    if rest.startswith(","):
        second = look_up(rest.split()[-1] if len(rest.split()) < 3 else rest.split()[1])
        if entry.surname and not entry.ordinary and second.first_name and not second.ordinary and len(word) > 3:
            return name
        name, rest = Span(start, end, "NAME"), ""
    if entry.first_name and " " in rest:
        second = look_up(rest.split()[-1].rstrip("."))
        initial = len(rest.split()[0].rstrip(".")) == 1
        if word.istitle() and (initial or second.surname or not entry.ordinary and rest.istitle()):
            return name
        if not entry.ordinary and len(word) > 2 and (second.surname and not second.ordinary or initial and "." in rest):
            return name
    if entry.ordinary or not word.istitle() or len(word) < 4:
        return None
    if entry.surname and re.fullmatch(r"[a-z,][ ][A-Z]\.[ ]", text[max(0, start - 5) : start]):
        return Span(start - 3, name.end, "NAME")
    if entry.surname and re.fullmatch(r"[ ][A-Z]\.", rest):
        return name
    return None


def _unlisted_name(text: str, start: int, end: int) -> Span | None:
    """An unknown word before a listed surname, or set off by commas with an initial."""
    part = _PART.match(text, end)
    if not part or part["gap"] != " " or not part["word"].istitle() or is_eponym(text, part.end()):
        return None
    entry = look_up(part["word"])
    apart = part["dot"] and text.endswith(", ", 0, start) and text.startswith((",", "?", ")"), part.end())
    return Span(start, part.end(), "NAME") if apart or entry.surname and not entry.ordinary else None


def _run_behind(behind: str, most: int, accept: Callable[[str], bool]) -> int:
    """How many characters at the end of `behind` are accepted capitalised words."""
    at = len(behind)
    for _ in range(most):
        part = _PART_BEHIND.search(behind, max(0, at - 40), at)
        if not part or not accept(part["word"]):
            break
        at = part.start()
    return len(behind) - at


def _institution(text: str, start: int, end: int) -> Span | None:
    word, behind = text[start:end], text[max(0, start - 100) : start]
    shouted, stop = word.isupper(), in_any_language("stop")

    def accept(part: str) -> bool:
        ordinary = shouted and look_up(part).clinical
        return part.lower() not in stop and not ordinary

    first = start - _run_behind(behind, 5, accept)
    tail = _PLACE_TAIL.match(text, end)
    last = tail.end() if tail else end
    parts = re.findall(r"[^\W\d_]{2,}", text[first:start] + text[end:last])
    certain = word.lower() in ("hospital", "clinic", "infirmary", "hospice", "memorial", "healthcare") or (
        not shouted and _previous_word(text, first) in _PLACE_PREPOSITIONS
    )
    proper = [
        not look_up(part).clinical or part.isupper() and not shouted and len(part) == 2
        if certain
        else _could_name(part) and not look_up(part).clinical
        for part in parts
    ]
    if word.lower() in ("center", "centre") and _previous_word(text, start) in (
        "medical",
        "health",
        "cancer",
    ):
        proper.append(len(parts) > 1)
    heading = text.startswith(":", last) or re.match(
        r"(?i)[ ](?:course|history|record|number|problems?)\b", text[last : last + 10]
    )
    return Span(first, last, "LOCATION") if any(proper) and not heading else None


def _visited_place(text: str, start: int, end: int) -> Span | None:
    """Seen at Cedar Crest; admitted to UCSF."""
    link = _BEFORE_PLACE.match(text, end)
    if not link or not text[start:end].islower() and text[start] != "@":
        return None
    last, words = link.end(), list[str]()
    while len(words) < 4 and (part := _PART.match(text, last)) and "," not in part["gap"] and len(part["word"]) > 1:
        last = part.end()
        words.append(part["word"])
    if not words or is_eponym(text, last) or words[0].lower() in in_any_language("titles") | in_any_language("months"):
        return None
    verb = text[start:end] in _CARE_VERBS
    cared_for = (
        verb
        or text[start:end] != "from"
        and _previous_word(text, start).endswith(("ed", "seen", "up", "visit", "ment", "surgery", "care"))
    )
    if words[-1].isupper():
        proper = cared_for and 3 <= len(words[0]) <= 5 and not look_up(words[0]).ordinary
    else:
        proper = any(_could_name(word) and not look_up(word).clinical for word in words) and (
            cared_for or len(words) > 1
        )
    facility = _FACILITY.match(text, last)
    return Span(link.end(), facility.end() if facility else last, "LOCATION") if proper else None


def _city(text: str, start: int, end: int) -> Span | None:
    ends = [end]
    while len(ends) < 3 and (part := _PART.match(text, ends[-1])) and part["gap"] == " ":
        ends.append(part.end("word"))
    last = next((stop for stop in reversed(ends) if text[start:stop].lower() in cities()), None)
    if last is None or is_eponym(text, last):
        return None
    name, state, facility = text[start:last], _STATE.match(text, last), _FACILITY.match(text, last)
    distinctive = last > end or not look_up(name).ordinary and (len(name) > 4 or name.istitle() or name == "NYC")
    placed = _previous_word(text, start) in _PLACE_PREPOSITIONS and not (
        last == end and text.endswith(("of ", "OF "), 0, start) and look_up(name).known
    )
    beside = name.istitle() and (
        state
        or facility
        or re.search(r"(?:Hospital|Clinic|Center|Street|Avenue),?[ ]$", text[max(0, start - 12) : start])
    )
    if distinctive and placed or beside and (distinctive or state):
        return Span(start, (state or facility).end() if state or facility else last, "LOCATION")  # type: ignore[union-attr]
    return None


def _previous_word(text: str, start: int) -> str:
    match = _PREVIOUS_WORD.search(text, max(0, start - 24), start)
    return match[1].lower() if match else ""
