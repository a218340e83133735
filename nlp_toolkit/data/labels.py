"""Label columns as people type them, turned into class numbers."""

import re
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from nlp_toolkit.data.tables import as_text, rows_of
from nlp_toolkit.errors import InputError

MAX_CLASSES = 100
MAX_CLASS_NAME = 80
YES = {"1", "yes", "y", "true", "t", "present", "positive", "pos", "checked", "ja", "j", "oui", "si", "sí", "wahr",
       "waar", "vrai", "verdadero"}  # fmt: skip
NO = {"0", "no", "n", "false", "f", "absent", "negative", "neg", "unchecked", "nee", "nein", "non", "falsch",
      "onwaar", "faux", "falso"}  # fmt: skip
BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
NOTHING_FOUND = NO | {"none", "normal", "benign"}
YES_NO = ("0", "1")


@dataclass(frozen=True)
class Label:
    """`codes` index `classes`, and are -1 where unlabelled. Of two classes, the second is the positive one."""

    name: str
    classes: tuple[str, ...]
    codes: np.ndarray

    @property
    def yes_no(self) -> bool:
        return self.classes == YES_NO


def parse_label(column: pd.Series, name: str) -> Label:
    """Values match whatever their case and spacing; yes/no words in any mix become the classes 0 and 1."""
    written = as_text(column).str.strip()
    keys = written.map({value: _value_key(value) for value in written.unique()})
    keys = keys.where(~keys.isin(BLANK))
    distinct = set(keys.dropna())
    if len(distinct) > MAX_CLASSES or any(len(key) > MAX_CLASS_NAME for key in distinct):
        raise InputError(
            f"{name!r} looks like free text or an identifier: a label has at most {MAX_CLASSES} short values. "
            "Choose another column."
        )
    if distinct <= YES | NO:
        return Label(name, YES_NO, np.select([keys.isin(YES), keys.isin(NO)], [1, 0], -1))
    other = (keys.notna() & ~keys.isin(YES | NO)).to_numpy()
    if distinct & YES and distinct & NO and other.sum() < 5 and not all(key.isdigit() for key in distinct):
        raise InputError(
            f"{name!r} is a yes/no label with another value in {rows_of(column, other)}. Correct it, or leave it blank."
        )
    frequency = keys.value_counts()
    order = sorted(distinct, key=_natural_order)
    if len(order) == 2 and not all(key.isdigit() for key in order):
        order.sort(key=lambda key: (key not in NOTHING_FOUND, -frequency[key]))
    spelling = written.groupby(keys.to_numpy()).agg(lambda values: values.mode()[0])
    classes = tuple(key if key.isdigit() else spelling[key] for key in order)
    return Label(name, classes, pd.Index(order).get_indexer(keys))


def match_label(column: pd.Series, name: str, classes: tuple[str, ...]) -> Label:
    """Read a column against the classes of an existing model."""
    found = parse_label(column, name)
    known = [_value_key(value) for value in classes]
    keys = as_text(column).map(_value_key)
    if classes == YES_NO:
        keys = keys.mask(keys.isin(YES), "1").mask(keys.isin(NO), "0")
    codes = pd.Index(known).get_indexer(keys)
    if (unknown := (codes < 0) & (found.codes >= 0)).any():
        raise InputError(
            f"{name!r} has a class that the model was not trained on, in {rows_of(column, unknown)}. "
            f"Use {', '.join(classes)}, or leave it blank."
        )
    return Label(name, classes, codes)


def _value_key(value: str) -> str:
    return re.sub(r"^(\d+)(?:[.,]0+)?(?:e\+0+)?$", r"\1", " ".join(normalize("NFKC", value).casefold().split()))


def _natural_order(key: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", key)]
