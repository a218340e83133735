"""Which of two classes is the finding, where their wording says so. How rare a class is never decides."""

import re

YES = {"1", "yes", "y", "true", "t", "present", "positive", "pos", "checked", "ja", "j", "oui", "si", "sí", "wahr",
       "waar", "vrai", "verdadero"}  # fmt: skip
NO = {"0", "no", "n", "false", "f", "absent", "negative", "neg", "unchecked", "nee", "nein", "non", "falsch",
      "onwaar", "faux", "falso"}  # fmt: skip
_NOTHING_FOUND = {"0", "-", "normal", "benign"}
# These deny a thing (no edema), so the other class is the finding.
_ABSENCE = {"no", "none", "without", "absent", "absence", "geen", "zonder", "afwezig", "kein", "keine", "ohne", "sin",
            "ausente", "pas", "sans", "aucun", "aucune"}  # fmt: skip
_NEGATIVE = {"negative", "neg", "false", "negatief", "negativ", "negativo", "negativa", "négatif"}
_SEEN = {"seen", "present", "detected", "identified", "found", "observed", "reported", "mentioned", "evident"}
# These deny a state (not alive, unstable), and then either class may be the event.
_NOT = {"not", "non", "never", "niet", "nicht"}
_NOT_PREFIXES = ("non", "un")
_ANY_QUESTION = {
    "label",
    "class",
    "finding",
    "result",
    "diagnosis",
    "outcome",
    "status",
    "category",
    "target",
    "x",
    "y",
}
_GOOD_STATES = ("aliv", "surviv", "stabl", "favo", "plan", "unio", "heal", "success", "recover", "respon", "cure")
_DEATH = {"death", "dead", "died", "deceased", "mortality"}
_SHARED_START = 4  # letters by which smoking and smoker are one word


def positive_of(label: str, pair: list[str]) -> str | None:
    """One of a `pair` of lower-case classes, or None where only the user can tell, as with alive and dead."""
    label_words = set(_words(label))
    first, second = pair
    is_spelt_alike = [_words(name) == _words(label) for name in pair]
    is_named = [bool(_words(name)) and set(_words(name)) <= label_words and not name.isdigit() for name in pair]
    other_is_absence = [_is_absence(second, first), _is_absence(first, second)]
    other_denies_state = [
        _denies_state(second, first) and _is_asked_about(first, label),
        _denies_state(first, second) and _is_asked_about(second, label),
    ]
    says_yes = [name in YES and len(name) > 1 for name in pair]
    for sign in (is_spelt_alike, is_named, other_is_absence, other_denies_state, says_yes):
        if sum(sign) == 1:
            return pair[sign.index(True)]
    return None


def denies(name: str, other: str) -> bool:
    """Whether a lower-case class says that what the `other` names is not there."""
    return _is_absence(name, other) or _denies_state(name, other)


def _is_absence(name: str, other: str) -> bool:
    words = set(_words(name))
    if name in _NOTHING_FOUND or words & _ABSENCE:
        return True
    if name in NO and len(name) > 1:
        return True
    if name.endswith("-") and other.endswith("+"):
        return True
    if words & _NOT and words & _SEEN:
        return True
    if words & _NEGATIVE:  # of what the other names, and so not "triple negative" beside "luminal"
        return words - _NEGATIVE - {"for"} <= set(_words(other)) or name.startswith("negative for")
    return bool(re.search(r"\w\W*free$|^free (?:of|from)\b", name))


def _denies_state(name: str, other: str) -> bool:
    joined = "".join(_words(name))
    prefixed = [prefix + "".join(_words(other)) for prefix in _NOT_PREFIXES]
    return joined in prefixed or bool(_NOT & set(_words(name)))


def _is_asked_about(state: str, label: str) -> bool:
    """`smoking` asks about smokers. `mortality` does not ask about survivors, and `outcome` may not."""
    asked = set(_words(label))
    words = set(_words(state))
    if _starts(asked) & _starts(words) or (asked & _DEATH and words & _DEATH):
        return True
    return asked <= _ANY_QUESTION and not state.startswith(_GOOD_STATES)


def _starts(words: set[str]) -> set[str]:
    return {word[:_SHARED_START] for word in words}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())
