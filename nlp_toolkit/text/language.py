"""The rules for reading one language. A saved model carries its own copy, so it never changes with ours."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from joblib import Memory
from platformdirs import user_cache_dir
from pydantic import BaseModel

from nlp_toolkit.errors import InputError
from nlp_toolkit.phrasing import listing

LANGUAGES = ("en", "nl", "de", "es", "fr")
MAX_SECTIONS = 200  # a token's section is held in one byte

GUESSED_FROM = 1000  # characters at the start of a report
SAMPLED_REPORTS = 500  # enough to notice a few per cent in another language
LAST_LATIN_LETTER = "\u024f"
FOREIGN_SHARE_TO_REFUSE = 0.5  # of reports; above this, English is not assumed
FOREIGN_SHARE_BEYOND_REDACTION = 0.02  # of reports; up to this, the guesses may simply be wrong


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
        raise InputError(f"`language` must be one of {listing(LANGUAGES)}, not {language!r}.")
    rules = _built_in(language)
    if not sections and not headings:
        return rules
    all_headings = dict(rules.headings)
    for section, added in (headings or {}).items():
        key = _section_key(section)
        # The section moves to the end, so that a site's heading wins over the same phrase in a built-in section.
        all_headings[key] = all_headings.pop(key, []) + _as_list(added)
    kept = [_section_key(section) for section in _as_list(sections)]
    unknown = set(kept) - set(all_headings)
    if unknown:
        raise InputError(
            f"There is no section {listing(sorted(unknown))}. Choose from {listing(all_headings, 40)}, "
            "or define your own with `headings`."
        )
    if len(all_headings) > MAX_SECTIONS:
        raise InputError(f"There can be {MAX_SECTIONS} sections at most. Put several headings under one section.")
    return rules.model_copy(update={"headings": all_headings, "sections": kept})


def own_headings(rules: Rules) -> dict[str, list[str]]:
    """The `headings` that `load_rules` was given."""
    built_in = _built_in_headings(rules.language)
    added = {}
    for section, headings in rules.headings.items():
        n_built_in = len(built_in.get(section, ()))
        if len(headings) > n_built_in:
            added[section] = headings[n_built_in:]
    return added


def read_rule_file(name: str, package: str = "nlp_toolkit.text") -> dict[str, Any]:
    return tomllib.loads(files(package).joinpath("rules", f"{name}.toml").read_text(encoding="utf-8"))


def listed_words(language: str, name: str) -> list[str]:
    """One list of a language's rule file, such as "titles". Unlike `load_rules`, this does not import spaCy."""
    return phrases(read_rule_file(language)["words"][name])


def guess_language(text: str) -> str | None:
    """The supported language whose stop words the text uses most; "other" for another script; None if unclear."""
    words = re.findall(r"[^\W\d_]{2,}", text[:GUESSED_FROM].lower())
    in_other_script = [word for word in words if word[0] > LAST_LATIN_LETTER]
    if len(in_other_script) > len(words) / 2:
        return "other"
    hits = {language: len(stop_words(language).intersection(words)) for language in LANGUAGES}
    best = max(LANGUAGES, key=lambda language: hits[language])
    if best == "en":
        return best if hits[best] > 0 else None
    hits_by_chance = 2 * hits["en"] + 2  # English abbreviations are often foreign stop words
    return best if hits[best] > hits_by_chance else None


def foreign_language(texts: Any, share: float) -> str | None:
    """The language of the reports that are not English, if they are more than `share` of a spread sample."""
    stride = len(texts) // SAMPLED_REPORTS + 1
    guesses = [guess_language(text) for text in texts[::stride]]
    clear = [guess for guess in guesses if guess is not None]
    foreign = Counter(guess for guess in clear if guess != "en")
    if foreign.total() <= share * len(clear):
        return None
    commonest, _ = foreign.most_common(1)[0]
    return commonest


def beyond_redaction(texts: Any, language: str | None) -> bool:
    """Whether reports are said to be, or more than a few seem to be, in a language that redaction does not cover."""
    if language not in (None, "en"):
        return True
    return foreign_language(texts, FOREIGN_SHARE_BEYOND_REDACTION) is not None


def assume_english(texts: Any) -> str:
    guess = foreign_language(texts, FOREIGN_SHARE_TO_REFUSE)
    if guess is None:
        return "en"
    instead = f" but {guess}" if guess in LANGUAGES else ""
    raise InputError(
        f"The reports do not look English{instead}, so negation would be missed. "
        f'Give `language`: one of {listing(LANGUAGES)}. For any other language, `language="en"` reads words as '
        "they stand."
    )


@cache
def stop_words(language: str) -> frozenset[str]:
    """spaCy's list. Importing all five takes seconds, so the user's cache keeps them, by spaCy's version."""
    try:
        read = Memory(user_cache_dir("nlp-toolkit"), verbose=0).cache(_spacy_stop_words)
    except OSError:  # no folder can be written to
        read = _spacy_stop_words
    return read(language, version("spacy"))


def _spacy_stop_words(language: str, spacy_version: str) -> frozenset[str]:
    return frozenset(import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS)


@cache
def _built_in(language: str) -> Rules:
    data = read_rule_file(language)
    words = {name: phrases(text) for name, text in data["words"].items()}
    dropped = stop_words(language) - set(words.pop("keep"))
    words["stop"] = sorted(word for word in dropped if len(word) > 1)  # a single letter may be a grade or a side
    cues = {}
    for name, entry in data["cues"].items():
        if isinstance(entry, str):
            cues[name] = phrases(entry)
        else:
            for side, text in entry.items():
                cues[f"{name}.{side}"] = phrases(text)
    headings = _built_in_headings(language)
    return Rules(language=language, stemmer=data["stemmer"], words=words, cues=cues, headings=headings)


@cache
def _built_in_headings(language: str) -> dict[str, list[str]]:
    """Apart from the other rules, because loading a model needs these and no stop words."""
    return {name: phrases(text) for name, text in read_rule_file(language)["headings"].items()}


def phrases(text: str) -> list[str]:
    return re.split(r"[|\n]", text.strip())


def _as_list(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _section_key(name: str) -> str:
    return "_".join(name.lower().split())
