"""The rules for reading one language. A saved model carries its own copy, so it never changes with ours."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

from pydantic import BaseModel

from nlp_toolkit.errors import InputError
from nlp_toolkit.phrasing import listing

LANGUAGES = ("en", "nl", "de", "es", "fr")
MAX_SECTIONS = 200


class Rules(BaseModel, frozen=True, extra="forbid"):
    language: str
    stemmer: str
    words: dict[str, list[str]]
    cues: dict[str, list[str]]  # keyed "false", "absent.before", ...
    headings: dict[str, list[str]]
    sections: list[str] = []  # those to keep; empty keeps all

    def __hash__(self) -> int:
        return hash(self.language)


def load_rules(
    language: str = "en", sections: Sequence[str] = (), headings: Mapping[str, Sequence[str]] | None = None
) -> Rules:
    """`headings` adds a site's own headings to a section, new or built in."""
    if language not in LANGUAGES:
        raise InputError(f"language must be one of {listing(LANGUAGES)}, not {language!r}.")
    rules = _built_in(language)
    if not sections and not headings:
        return rules
    known = dict(rules.headings)
    for section, phrases in (headings or {}).items():
        extra = [phrases] if isinstance(phrases, str) else list(phrases)
        known[_section_key(section)] = known.pop(_section_key(section), []) + extra
    kept = [_section_key(section) for section in ([sections] if isinstance(sections, str) else sections)]
    if unknown := set(kept) - set(known):
        raise InputError(
            f"There is no section {listing(sorted(unknown))}. Choose from {listing(known, 40)}, "
            "or define your own with `headings`."
        )
    if len(known) > MAX_SECTIONS:
        raise InputError(f"There can be {MAX_SECTIONS} sections at most. Put several headings under one section.")
    return rules.model_copy(update={"headings": known, "sections": kept})


def own_headings(rules: Rules) -> dict[str, list[str]]:
    """The `headings` that `load_rules` was given."""
    built_in = _built_in_headings(rules.language)
    added = {section: own[len(built_in.get(section, ())) :] for section, own in rules.headings.items()}
    return {section: own for section, own in added.items() if own}


def read_rule_file(name: str, package: str = "nlp_toolkit.text") -> dict[str, Any]:
    return tomllib.loads(files(package).joinpath("rules", f"{name}.toml").read_text(encoding="utf-8"))


def phrases(text: str) -> list[str]:
    return re.split(r"[|\n]", text.strip())


def guess_language(text: str) -> str | None:
    """The supported language whose stop words the text uses most; "other" for another script; None if unclear."""
    words = re.findall(r"[^\W\d_]{2,}", text[:1000].lower())
    if sum(word[0] > "\u024f" for word in words) > len(words) / 2:
        return "other"
    hits = {language: len(stop_words(language).intersection(words)) for language in LANGUAGES}
    best = max(hits, key=hits.__getitem__)
    return best if best == "en" and hits[best] or hits[best] > 2 * hits["en"] + 2 else None


def foreign_language(texts: Any, share: float) -> str | None:
    """The language of the reports that are not English, if they are more than `share` of a spread sample."""
    guesses = Counter(filter(None, map(guess_language, texts[:: len(texts) // 500 + 1])))
    english = guesses.pop("en", 0)
    return guesses.most_common(1)[0][0] if guesses.total() > share * (guesses.total() + english) else None


def beyond_redaction(texts: Any, language: str | None) -> bool:
    """Whether reports are said to be, or more than a few seem to be, in a language that redaction does not cover."""
    return language not in (None, "en") or bool(foreign_language(texts, 0.02))


def assume_english(texts: Any) -> str:
    if guess := foreign_language(texts, 0.5):
        raise InputError(
            f"The reports do not look English{f' but {guess}' * (guess in LANGUAGES)}, so negation would be missed. "
            f'Give `language`: one of {listing(LANGUAGES)}. For any other language, `language="en"` reads words as '
            "they stand."
        )
    return "en"


@cache
def stop_words(language: str) -> frozenset[str]:
    """spaCy's list. Importing spaCy is slow, so scoring with a saved model, which has its own list, never calls this."""
    return frozenset(import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS)


@cache
def _built_in(language: str) -> Rules:
    data = read_rule_file(language)
    words = {name: phrases(text) for name, text in data["words"].items()}
    words["stop"] = sorted(word for word in stop_words(language) - set(words.pop("keep")) if len(word) > 1)
    cues: dict[str, list[str]] = {}
    for name, entry in data["cues"].items():
        lists = {name: entry} if isinstance(entry, str) else {f"{name}.{side}": entry[side] for side in entry}
        cues |= {key: phrases(text) for key, text in lists.items()}
    headings = _built_in_headings(language)
    return Rules(language=language, stemmer=data["stemmer"], words=words, cues=cues, headings=headings)


@cache
def _built_in_headings(language: str) -> dict[str, list[str]]:
    """Apart from the other rules, because loading a model needs these and no stop words."""
    return {name: phrases(text) for name, text in read_rule_file(language)["headings"].items()}


def _section_key(name: str) -> str:
    return "_".join(name.lower().split())
