"""Where each label came from. Only a person's label on a fairly drawn report may test or calibrate a model.

A column `<label>_source` says `random`, `guided` or `model`. A model's labels are kept apart from people's,
in `<label>_model`. A column of either name that holds anything else is the user's own, and means nothing here.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints
from nlp_toolkit.data.labels import Label, parse_label, value_keys
from nlp_toolkit.data.positive import NO, YES
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.io.tables import as_text, column_key, find_column

RANDOM = "random"
GUIDED = "guided"
MODEL = "model"
FEWEST_TO_TELL = 20  # rows; with fewer, labels could follow a probability by chance


def has_source(table: pd.DataFrame, label: str) -> bool:
    return bool(find_column(table, Role.SOURCE.column(label))) or _is_bare_prediction(table, label)


def source_of(table: pd.DataFrame, label: str) -> pd.Series:
    """Empty where the table does not say."""
    column = find_column(table, Role.SOURCE.column(label))
    if column is None:
        return pd.Series(MODEL if _is_bare_prediction(table, label) else "", table.index, dtype="str")
    values = as_text(table[column]).str.strip().str.lower()
    return values.where(values.isin([RANDOM, GUIDED, MODEL]), "")


def model_column(table: pd.DataFrame, label: str) -> str | None:
    """The column `<label>_model`, if it holds answers to the same question. The model of a stent is no such answer."""
    column = find_column(table, Role.MODEL.column(label))
    if column is None:
        return None
    answers = value_keys(table[column]).dropna()
    classes = set(value_keys(table[label]).dropna())
    if not classes or answers.empty:
        return column
    same_classes = answers.isin(YES | NO).all() if classes <= YES | NO else answers.isin(classes).mean() > 0.5
    return column if same_classes else None


def apart_from_model(table: pd.DataFrame, labels: Iterable[str] | None = None) -> pd.DataFrame:
    """Move model-made labels to their own columns: those of `labels`, or else all."""
    if labels is None:
        keys = set(map(column_key, table.columns))
        marked = {key for role in (Role.SOURCE, Role.REVIEW, Role.PROBABILITY) for key in role.variables_in(keys)}
        labels = [name for name in table.columns if column_key(name) in marked]
    for label in filter(None, [find_column(table, name) for name in labels]):
        source = source_of(table, label)
        made = source == MODEL
        if not made.any():
            continue
        values = as_text(table[label])
        column = find_column(table, Role.MODEL.column(label))
        if column and not model_column(table, label):
            table = table.rename(columns={column: f"{column}_original"})
            column = None
        moved = {
            label: values.mask(made, ""),
            find_column(table, Role.SOURCE.column(label)) or Role.SOURCE.column(label): source.mask(made, ""),
            column or Role.MODEL.column(label): values.where(made, as_text(table[column]) if column else ""),
        }
        table = table.assign(**moved)
    return table


def _is_bare_prediction(table: pd.DataFrame, label: str) -> bool:
    """`predict`'s output is the model's even without its source column, which version 0.1 did not write."""
    column = find_column(table, Role.PROBABILITY.column(label))
    if column is None:
        return False
    if find_column(table, Role.REVIEW.column(label)):
        return True
    answer = find_column(table, label)
    return answer is not None and _follows_from(value_keys(table[answer]), value_keys(table[column]))


def _follows_from(answers: pd.Series, written: pd.Series) -> bool:
    """Whether a cut through the probabilities gives the answers. A clinician's own pretest probability does not."""
    probability = pd.to_numeric(written, errors="coerce")[answers.notna()]
    if len(probability) < FEWEST_TO_TELL or not probability.between(0, 1).all():
        return False
    ranges = probability.groupby(answers).agg(["min", "max"]).sort_values("min")
    if len(ranges) != 2:  # of more classes, it is the probability of the likeliest one
        return len(ranges) > 2 and probability.min() >= 1 / len(ranges)
    return ranges["max"].iloc[0] <= ranges["min"].iloc[1]


class Labelling(NamedTuple):
    """One label's class numbers by where they came from; -1 where there is none."""

    fair: Label  # people's labels, apart from guided ones
    people: Ints
    model: Ints

    @property
    def train_only(self) -> Ints:
        return np.where(self.fair.codes >= 0, -1, np.where(self.people >= 0, self.people, self.model))

    def take(self, rows: Ints, blank: Bools) -> "Labelling":
        fair, people, model = (np.where(blank, -1, codes[rows]) for codes in (self.fair.codes, self.people, self.model))
        return Labelling(replace(self.fair, codes=fair), people, model)


def read_labelling(table: pd.DataFrame, name: str, positive: str | None = None) -> Labelling:
    """Of a table that has been through `apart_from_model`."""
    column = model_column(table, name)
    made = as_text(table[column]) if column else pd.Series("", table.index, dtype="str")
    both = parse_label(pd.concat([as_text(table[name]), made]), name, positive)
    people, model = np.split(both.codes, 2)
    return Labelling(replace(both, codes=np.where(source_of(table, name) == GUIDED, -1, people)), people, model)


def fair_only(table: pd.DataFrame, name: str) -> pd.Series:
    """A label column, blank where its label may not test a model."""
    return as_text(table[name]).mask(source_of(table, name).isin([GUIDED, MODEL]), "")


def unsettled(table: pd.DataFrame, name: str) -> int:
    """Reports of the random stream that were read and got no label."""
    return int(((source_of(table, name) == RANDOM) & (as_text(table[name]).str.strip() == "")).sum())
