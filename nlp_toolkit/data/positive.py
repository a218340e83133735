"""Which of two classes is the finding, where their wording says so. How rare a class is never decides."""

import re

YES = {"1", "yes", "y", "true", "t", "present", "positive", "pos", "checked", "ja", "j", "oui", "si", "sí", "wahr",
       "waar", "vrai", "verdadero"}  # fmt: skip
NO = {"0", "no", "n", "false", "f", "absent", "negative", "neg", "unchecked", "nee", "nein", "non", "falsch",
      "onwaar", "faux", "falso"}  # fmt: skip
_NOTHING_FOUND = {"0", "-", "normal", "benign"}
_DENIALS = {"no", "not", "none", "never", "without", "absent", "absence", "negative", "neg", "false", "free", "geen",
            "niet", "zonder", "afwezig", "negatief", "kein", "keine", "nicht", "ohne", "negativ", "sin", "ausente",
            "negativo", "negativa", "pas", "sans", "aucun", "aucune", "négatif"}  # fmt: skip
_DENYING_PREFIXES = ("non", "un")  # before the other class's name: smoker, non-smoker


def positive_of(label: str, pair: list[str]) -> str | None:
    """One of a `pair` of lower-case classes, or None where only the user can tell, as with alive and dead."""
    label_words = set(_words(label))
    first, second = pair
    is_named = [bool(_words(name)) and set(_words(name)) <= label_words and not name.isdigit() for name in pair]
    is_spelt_alike = [_words(name) == _words(label) for name in pair]
    other_denies = [denies(second, first), denies(first, second)]
    says_yes = [name in YES and len(name) > 1 for name in pair]
    for sign in (is_spelt_alike, is_named, other_denies, says_yes):
        if sum(sign) == 1:
            return pair[sign.index(True)]
    return None


def denies(name: str, other: str) -> bool:
    """Whether a lower-case class says that what the `other` names is not there."""
    if name in _NOTHING_FOUND or (name in NO and len(name) > 1) or _DENIALS & set(_words(name)):
        return True
    if name.endswith("-") and other.endswith("+"):
        return True
    return any("".join(_words(name)) == prefix + "".join(_words(other)) for prefix in _DENYING_PREFIXES)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())
