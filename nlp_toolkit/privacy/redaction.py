"""Find identifiers in a report, and replace them with typed placeholders."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from itertools import accumulate, compress
from typing import NamedTuple

from nlp_toolkit.errors import InputError
from nlp_toolkit.privacy.names import LONGEST_WORD, Finder, Span, is_eponym, is_title
from nlp_toolkit.privacy.people import person_finders
from nlp_toolkit.privacy.places import place_finders
from nlp_toolkit.privacy.wordlists import LISTS, REMEMBERED_WORDS, in_any_language, look_up
from nlp_toolkit.text.language import read_rule_file

_WORD = re.compile(r"[^\W_]+|@")
_SPLIT_AT_WORDS = re.compile(f"({_WORD.pattern})")
_PUNCTUATION = re.compile(r"[\W_]+")
_UNUSUAL_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f]")
_NO_NAME = {"no", "not", "none", "unknown", "yes"}  # what a name column says when it has no name
_ENTITY_KINDS = {"PERSON": "NAME", "PER": "NAME", "GPE": "LOCATION", "LOC": "LOCATION", "FAC": "LOCATION"}
_JOINS_PLACES = (" ", ", ", " in ")

_LOOK_BEHIND = 70  # characters, for a rule's `before`; enough for the first part of an email address
_SHORTEST_KNOWN_CODE = 4  # characters; a shorter one would match measurements
_LONGEST_KNOWN_CODE = 100  # characters; it bounds the pattern that is made from one
_SHORTEST_REPEATED_NAME = 3  # letters; a shorter word elsewhere is more likely an abbreviation
_LONGEST_FOR_SPACY = 2**31  # characters; by default it refuses a long report


def find_identifiers(
    text: str,
    *,
    known: Iterable[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    language: str = "en",
) -> list[Span]:
    """Find the identifiers in a report.

    Parameters
    ----------
    text : str
        One report. For a table of reports, use `redact_reports`.
    known : iterable of str, optional
        Values to remove wherever they occur, such as the patient's name and record number.
    patterns : mapping of str to str, optional
        A site's own regular expression for each further kind of identifier.
    ner : str, optional
        The name or folder of an installed spaCy model, which adds the people and places that it finds.
    language : str, default "en"
        The report's language. The rules are English, so any other gives a warning.

    Returns
    -------
    list of Span
        Each has `start`, `end` and `kind`. They are in order, and never overlap.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.find_identifiers("Seen by Dr Velmore on 3 May 2031.")
    [Span(start=11, end=18, kind='NAME'), Span(start=22, end=32, kind='DATE')]
    """
    if not isinstance(text, str):
        raise InputError(f"`text` must be a string, not {type(text).__name__}. For a table, use redact_reports.")
    if language != "en":
        warnings.warn(
            "The redaction rules are English: names and places in other languages will be missed.",
            stacklevel=2,
        )
    return identifier_spans(text, known, check_patterns(patterns), ner)


def identifier_spans(
    text: str, known: Iterable[str], patterns: Mapping[str, str] | None, ner: str | None
) -> list[Span]:
    """For callers that have dealt with the language themselves."""
    if not text.isascii():
        text = _UNUSUAL_SPACES.sub(" ", text)
    spans = _by_rules(text)
    for kind, pattern in (patterns or {}).items():
        spans += [Span(*match.span(), kind) for match in re.finditer(pattern, text) if match[0]]
    if ner:
        spans += _entities(text, ner)
    values = [known] if isinstance(known, str) else list(known)
    return _merge(text, spans + _known_codes(text, values) + _repeated_names(text, spans, values))


def redact(
    text: str,
    *,
    known: Iterable[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    language: str = "en",
) -> str:
    """Replace the identifiers in a report with placeholders.

    Parameters
    ----------
    text : str
        One report. For a table of reports, use `redact_reports`.
    known : iterable of str, optional
        Values to remove wherever they occur, such as the patient's name and record number.
    patterns : mapping of str to str, optional
        A site's own regular expression for each further kind of identifier.
    ner : str, optional
        The name or folder of an installed spaCy model, which adds the people and places that it finds.
    language : str, default "en"
        The report's language. The rules are English, so any other gives a warning.

    Returns
    -------
    str
        The report, with a placeholder such as [NAME] or [DATE] for each span that `find_identifiers` gives.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.redact("Mrs Hodgkin has Hodgkin lymphoma.")
    'Mrs [NAME] has Hodgkin lymphoma.'
    >>> nt.redact("Green is in ward q7.", known=["Green"], patterns={"WARD": "q[0-9]"})
    '[NAME] is in ward [WARD].'
    """
    return replace_spans(text, find_identifiers(text, known=known, patterns=patterns, ner=ner, language=language))


def check_patterns(patterns: Mapping[str, str] | None) -> Mapping[str, str] | None:
    for kind, pattern in (patterns or {}).items():
        try:
            re.compile(pattern)
        except (re.error, TypeError):
            raise InputError(f"The pattern for {kind} is not a regular expression. Correct it.") from None
    return patterns


def replace_spans(text: str, spans: Iterable[Span], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with a placeholder for each span that touches it."""
    if end is None:
        end = len(text)
    pieces = []
    at = start
    for span in spans:
        if span.end > start and span.start < end:
            pieces += [text[at : span.start], f"[{span.kind}]"]
            at = span.end
    return "".join([*pieces, text[at:end]])


def _by_rules(text: str) -> list[Span]:
    """Run the finders that each word wakes. Most words wake none, and are passed over without a step in Python."""
    pieces = _SPLIT_AT_WORDS.split(text)  # gaps and words in turn
    piece_ends = list(accumulate(map(len, pieces)))
    word_starts = piece_ends[:-1:2]
    word_ends = piece_ends[1::2]
    finders_of_words = list(map(_finders, pieces[1::2]))
    words = zip(finders_of_words, word_starts, word_ends, strict=True)
    spans = []
    for finders, start, end in compress(words, finders_of_words):
        for finder in finders:
            span = finder(text, start, end)
            if span:
                spans.append(span)
    return spans


@lru_cache(REMEMBERED_WORDS)
def _finders(word: str) -> tuple[Finder, ...]:
    word = word[:LONGEST_WORD]
    by_shape = [rule.find for rule in _shape_rules() if rule.word.fullmatch(word)]
    return (*by_shape, *person_finders(word), *place_finders(word))


class _ShapeRule(NamedTuple):
    """A rule of rules/identifiers.toml, which explains the fields."""

    kind: str
    word: re.Pattern[str]
    before: re.Pattern[str] | None
    pattern: re.Pattern[str]

    def find(self, text: str, start: int, end: int) -> Span | None:
        match = self.pattern.match(text, start)
        if not match:
            return None
        if self.before:
            lead = self.before.search(text, max(0, start - _LOOK_BEHIND), start)
            if not lead:
                return None
            start = lead.start()
        if "it" in self.pattern.groupindex:
            return Span(*match.span("it"), self.kind)
        return Span(start, match.end(), self.kind)


@cache
def _shape_rules() -> list[_ShapeRule]:
    data = read_rule_file("identifiers", "nlp_toolkit.privacy")
    months = "|".join(sorted(in_any_language("months")))
    parts = data["parts"] | {"Month": f"(?:{months})"}

    def expand(pattern: str) -> str:
        return re.sub(r"\{([A-Z]\w+)\}", lambda name: expand(parts[name[1]]), pattern)

    return [
        _ShapeRule(
            kind=rule["kind"],
            word=re.compile(expand(rule["word"]), re.IGNORECASE),
            before=re.compile(rf"(?:{expand(rule['before'])})\Z") if "before" in rule else None,
            pattern=re.compile(expand(rule["pattern"])),
        )
        for rule in data["rule"]
    ]


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _known_codes(text: str, values: list[str]) -> list[Span]:
    """Values with digits, however they are punctuated and with or without leading zeros."""
    codes = [_PUNCTUATION.sub("", value).lstrip("0")[:_LONGEST_KNOWN_CODE] for value in values]
    codes = [code for code in codes if len(code) >= _SHORTEST_KNOWN_CODE and _has_digit(code)]
    if not codes:
        return []
    bare_text = _PUNCTUATION.sub("", text).lower()
    spans = []
    for code in codes:
        if code.lower() in bare_text:  # far cheaper than compiling a pattern for every row
            pattern = r"(?<!\d)0{0,12}" + r"[\W_]?".join(code) + r"(?!\d)"
            spans += [Span(*match.span(), "ID") for match in re.finditer(pattern, text, re.IGNORECASE)]
    return spans


def _repeated_names(text: str, spans: list[Span], values: list[str]) -> list[Span]:
    """A word that is a name once is a name throughout the report, unless it is used as an eponym."""
    found = {word for span in spans if span.kind == "NAME" for word in _WORD.findall(text, span.start, span.end)}
    given = {word.lower() for value in values if not _has_digit(value) for word in _WORD.findall(value)}
    names = {word.lower() for word in found if len(word) >= _SHORTEST_REPEATED_NAME and not look_up(word).ordinary}
    names |= {word for word in given if len(word) > 1 and not is_title(word) and word not in _NO_NAME}
    if not names:
        return []
    repeats = []
    for match in _WORD.finditer(text):
        word = match[0]
        if word.lower() in names:
            given_in_lower_case = word in given and not look_up(word).ordinary
            if (word[0].isupper() or given_in_lower_case) and not is_eponym(text, match.end()):
                repeats.append(Span(*match.span(), "NAME"))
    return repeats


def _entities(text: str, model: str) -> list[Span]:
    """The people and places that a spaCy model finds, without eponyms and clinical words."""
    spans = []
    for entity in _spacy_model(model)(text).ents:
        if entity.label_ not in _ENTITY_KINDS or is_eponym(text, entity.end_char):
            continue
        words = _WORD.findall(entity.text)
        is_clinical = all(look_up(word).clinical or word.lower() in LISTS["eponym_nouns"] for word in words)
        if not is_clinical:
            spans.append(Span(entity.start_char, entity.end_char, _ENTITY_KINDS[entity.label_]))
    return spans


@cache
def _spacy_model(name: str) -> Callable:
    import spacy

    try:
        model = spacy.load(name)
    except OSError:
        raise InputError(f"The spaCy model {name!r} is not installed. Install it, or give its folder.") from None
    model.max_length = _LONGEST_FOR_SPACY
    return model


def _merge(text: str, spans: list[Span]) -> list[Span]:
    """Overlapping spans become one, of the kind of the first and longest. So do "X Clinic" in "Y"."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and _continues(text, merged[-1], span):
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _continues(text: str, earlier: Span, later: Span) -> bool:
    if later.start < earlier.end:
        return True
    both_places = earlier.kind == later.kind == "LOCATION"
    return both_places and text[earlier.end : later.start] in _JOINS_PLACES
