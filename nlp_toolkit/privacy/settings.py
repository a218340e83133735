"""A study's privacy settings. Whatever may be shared passes through the same ones: models, pages and redacted text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from nlp_toolkit.privacy.names import Span
from nlp_toolkit.privacy.redaction import check_patterns, identifier_spans

SETTINGS = ("known", "patterns", "ner")


@dataclass(frozen=True)
class Privacy:
    known: Sequence[str] = ()  # columns whose values are identifiers in their row's text
    patterns: Mapping[str, str] = field(default_factory=dict)  # a site's own, by kind
    ner: str | None = None  # a spaCy model

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """From any settings that hold these by name. Others are ignored."""
        known = settings.get("known") or ()
        patterns = dict(check_patterns(settings.get("patterns")) or {})
        return cls([known] if isinstance(known, str) else list(known), patterns, settings.get("ner"))

    @property
    def in_use(self) -> list[str]:
        """The names of the settings that are set. A model holds only these, as a pattern may itself be a name."""
        return [name for name in SETTINGS if getattr(self, name)]

    def adding(self, other: "Privacy") -> "Privacy":
        """Columns that are given anew replace the earlier ones, because another file may call them otherwise."""
        patterns = dict(self.patterns)
        for kind, pattern in other.patterns.items():
            earlier = patterns.get(kind, pattern)
            patterns[kind if earlier == pattern else f"{kind}_2"] = pattern
        return Privacy(other.known or self.known, patterns, other.ner or self.ner)

    def spans(self, text: str, known_values: Iterable[str] = ()) -> list[Span]:
        return identifier_spans(text, known_values, self.patterns, self.ner)
