"""Find identifiers in a report, and replace them with typed placeholders."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, partial
from itertools import accumulate, compress

from nlp_toolkit.errors import InputError
from nlp_toolkit.privacy.names import Finder, Span, finders_for, is_eponym
from nlp_toolkit.privacy.wordlists import LISTS, in_any_language, look_up
from nlp_toolkit.text.language import read_rule_file

_WORD = re.compile(r"[^\W_]+|@")
_SPLIT = re.compile(f"({_WORD.pattern})")
_LOOK_BEHIND = 70
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f]")
_NO_NAME = {"no", "not", "none", "unknown", "yes"}  # what a name column says when it has no name
_ENTITY_KINDS = {"PERSON": "NAME", "PER": "NAME", "GPE": "LOCATION", "LOC": "LOCATION", "FAC": "LOCATION"}


def find_identifiers(
    text: str,
    *,
    known: Iterable[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    language: str = "en",
) -> list[Span]:
    """Spans with `.start`, `.end` and `.kind`, in order and never overlapping.

    `known` are values to remove wherever they occur, such as the patient's name and record number. `patterns`
    maps a kind to a site's own regular expression. `ner` names an installed spaCy model that adds its entities.
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a string, not {type(text).__name__}. For a table, use redact_reports.")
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
    text = text if text.isascii() else _SPACES.sub(" ", text)
    parts = _SPLIT.split(text)  # gaps and words in turn
    finders, ends = list(map(_finders, parts[1::2])), list(accumulate(map(len, parts)))
    woken = compress(zip(finders, ends[::2], ends[1::2], strict=False), finders)
    spans = [span for own, start, end in woken for finder in own if (span := finder(text, start, end))]
    for kind, pattern in (patterns or {}).items():
        spans += [Span(*match.span(), kind) for match in re.finditer(pattern, text) if match[0]]
    if ner:
        spans += _entities(text, ner)
    values = [known] if isinstance(known, str) else list(known)
    return _merge(text, spans + _known_values(text, values) + _repeated_names(text, spans, values))


def redact(
    text: str,
    *,
    known: Iterable[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    language: str = "en",
) -> str:
    """`text` with placeholders such as [NAME] and [DATE]. The options are those of `find_identifiers`."""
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
    pieces, at, end = [], start, len(text) if end is None else end
    for span in spans:
        if span.end > start and span.start < end:
            pieces += [text[at : span.start], f"[{span.kind}]"]
            at = span.end
    return "".join([*pieces, text[at:end]])


@lru_cache(2**17)
def _finders(word: str) -> tuple[Finder, ...]:
    return (*(finder for wakes, finder in _shape_rules() if wakes(word)), *finders_for(word[:40]))


@cache
def _shape_rules() -> list[tuple[Callable[[str], object], Finder]]:
    data = read_rule_file("identifiers", "nlp_toolkit.privacy")
    parts = data["parts"] | {"Month": f"(?:{'|'.join(sorted(in_any_language('months')))})"}

    def expand(pattern: str) -> str:
        return re.sub(r"\{([A-Z]\w+)\}", lambda name: expand(parts[name[1]]), pattern)

    rules = []
    for rule in data["rule"]:
        before = re.compile(f"(?:{expand(rule['before'])})\\Z") if "before" in rule else None
        finder = partial(_match_shape, rule["kind"], before, re.compile(expand(rule["pattern"])))
        rules.append((partial(_wakes, re.compile(expand(rule["word"]), re.IGNORECASE)), finder))
    return rules  # type: ignore[return-value]


def _wakes(shape: re.Pattern[str], word: str) -> bool:
    return shape.fullmatch(word[:40]) is not None


def _match_shape(
    kind: str, before: re.Pattern[str] | None, pattern: re.Pattern[str], text: str, start: int, end: int
) -> Span | None:
    match = pattern.match(text, start)
    lead = match and (before.search(text, max(0, start - _LOOK_BEHIND), start) if before else match)
    if not match or not lead:
        return None
    return Span(*match.span("it"), kind) if "it" in pattern.groupindex else Span(lead.start(), match.end(), kind)


def _known_values(text: str, values: list[str]) -> list[Span]:
    """Values with digits, however they are punctuated and with or without leading zeros."""
    spans, plain = [], ""
    for value in values:
        characters = re.sub(r"[\W_]", "", value).lstrip("0")[:100]
        if len(characters) >= 4 and any(map(str.isdigit, characters)):
            plain = plain or re.sub(r"[\W_]+", "", text).lower()
            if characters.lower() in plain:  # far cheaper than compiling a pattern for every row
                pattern = r"(?<!\d)0{0,12}" + r"[\W_]?".join(characters) + r"(?!\d)"
                spans += [Span(*match.span(), "ID") for match in re.finditer(pattern, text, re.IGNORECASE)]
    return spans


def _repeated_names(text: str, spans: list[Span], values: list[str]) -> list[Span]:
    """A word that is a name once is a name throughout the report, unless it is used as an eponym."""
    found = {word for span in spans if span.kind == "NAME" for word in _WORD.findall(text, span.start, span.end)}
    given = {word.lower() for value in values if not any(map(str.isdigit, value)) for word in _WORD.findall(value)}
    names = {word.lower() for word in found if len(word) > 2 and not look_up(word).ordinary}
    names |= {word for word in given if len(word) > 1 and word not in in_any_language("titles") | _NO_NAME}
    return [
        Span(*word.span(), "NAME")
        for word in (_WORD.finditer(text) if names else ())
        if word[0].lower() in names
        and (word[0][0].isupper() or word[0] in given and not look_up(word[0]).ordinary)
        and not is_eponym(text, word.end())
    ]


def _entities(text: str, model: str) -> list[Span]:
    return [
        Span(entity.start_char, entity.end_char, _ENTITY_KINDS[entity.label_])
        for entity in _spacy_model(model)(text).ents
        if entity.label_ in _ENTITY_KINDS
        and not is_eponym(text, entity.end_char)
        and not all(
            look_up(word).clinical or word.lower() in LISTS["eponym_nouns"] for word in _WORD.findall(entity.text)
        )
    ]


@cache
def _spacy_model(name: str) -> Callable:
    import spacy

    try:
        model = spacy.load(name)
    except OSError:
        raise InputError(f"The spaCy model {name!r} is not installed. Install it, or give its folder.") from None
    model.max_length = 2**31
    return model


def _merge(text: str, spans: list[Span]) -> list[Span]:
    """Overlapping spans become one, of the kind of the first and longest. So do "X Clinic" in "Y"."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        places = merged and span.kind == merged[-1].kind == "LOCATION" and span.start - merged[-1].end < 5
        if (
            merged
            and span.start < merged[-1].end
            or places
            and text[merged[-1].end : span.start] in (" ", ", ", " in ")
        ):
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged
