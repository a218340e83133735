"""A study's privacy settings. Whatever may be shared passes through the same ones: models, pages and redacted text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from nlp_toolkit.io.tables import column_key
from nlp_toolkit.privacy.names import Span
from nlp_toolkit.privacy.redaction import check_patterns, identifier_spans

SETTINGS = ("known", "patterns", "ner")  # those that add to redaction, and so must be given again for evidence


@dataclass(frozen=True)
class Privacy:
    """What the user has said about the identifiers in their data."""

    known: Sequence[str] = ()  # columns whose values are identifiers in their row's text
    patterns: Mapping[str, str] = field(default_factory=dict)  # a site's own, by kind
    ner: str | None = None  # a spaCy model
    not_personal: Sequence[str] = ()  # columns whose values name no person, and are shown or kept as they are

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """From any settings that hold these by name. Others are ignored."""
        return cls(
            known=_column_names(settings.get("known")),
            patterns=dict(check_patterns(settings.get("patterns")) or {}),
            ner=settings.get("ner"),
            not_personal=_column_names(settings.get("not_personal")),
        )

    @property
    def in_use(self) -> list[str]:
        """The names of the settings that are set. A model holds only these, as a pattern may itself be a name."""
        return [name for name in SETTINGS if getattr(self, name)]

    def adding(self, other: "Privacy") -> "Privacy":
        """Both together. But `known` columns that are given anew replace the earlier, which another file may lack."""
        patterns = dict(self.patterns)
        for kind, pattern in other.patterns.items():
            if patterns.get(kind, pattern) == pattern:
                patterns[kind] = pattern
            else:
                patterns[f"{kind}_2"] = pattern
        return Privacy(
            known=other.known or self.known,
            patterns=patterns,
            ner=other.ner or self.ner,
            not_personal=list(dict.fromkeys([*self.not_personal, *other.not_personal])),
        )

    def vouches_for(self, column: str) -> bool:
        """Whether the user has said that a column names no person. Naming it in `known` outweighs that."""
        key = column_key(column)
        return key in map(column_key, self.not_personal) and key not in map(column_key, self.known)

    def spans(self, text: str, known_values: Iterable[str] = ()) -> list[Span]:
        """The identifiers in a text, under these settings."""
        return identifier_spans(text, known_values, self.patterns, self.ner)


def _column_names(setting: str | Iterable[str] | None) -> list[str]:
    if not setting:
        return []
    return [setting] if isinstance(setting, str) else list(setting)
