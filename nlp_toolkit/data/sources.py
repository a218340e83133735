"""Where each label came from. Only a person's label on a fairly drawn report may test or calibrate a model.

A column `<label>_source` says `random`, `guided` or `model`. A language model's labels are kept apart from people's,
in `<label>_model`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import Label, parse_label
from nlp_toolkit.data.tables import as_text, column_key, find_column

RANDOM, GUIDED, MODEL = "random", "guided", "model"


def source_of(table: pd.DataFrame, label: str) -> pd.Series:
    """Empty where the table does not say. A column such as `infection_source` is the user's own, and says nothing."""
    column = find_column(table, f"{label}_source")
    values = as_text(table[column]).str.strip().str.lower() if column else pd.Series("", table.index, dtype="str")
    return values.where(values.isin([RANDOM, GUIDED, MODEL]), "")


def model_labels(table: pd.DataFrame, label: str) -> pd.Series:
    column = find_column(table, f"{label}_model")
    return as_text(table[column]) if column else pd.Series("", table.index, dtype="str")


def apart_from_model(table: pd.DataFrame) -> pd.DataFrame:
    """Move model-made labels to their own columns."""
    keys = set(map(column_key, table.columns))
    for label in [name for name in table.columns if column_key(f"{name}_source") in keys]:
        source = source_of(table, label)
        if (made := source == MODEL).any():
            values = as_text(table[label])
            moved = {
                label: values.mask(made, ""),
                find_column(table, f"{label}_source") or "": source.mask(made, ""),
                find_column(table, f"{label}_model") or f"{label}_model": model_labels(table, label).mask(made, values),
            }
            table = table.assign(**moved)
    return table


class Labelling(NamedTuple):
    """One label's class numbers by where they came from; -1 where there is none."""

    fair: Label  # people's labels, apart from guided ones
    people: np.ndarray
    model: np.ndarray

    @property
    def train_only(self) -> np.ndarray:
        return np.where(self.fair.codes >= 0, -1, np.where(self.people >= 0, self.people, self.model))

    def take(self, rows: np.ndarray, blank: np.ndarray) -> "Labelling":
        fair, people, model = (np.where(blank, -1, codes[rows]) for codes in (self.fair.codes, self.people, self.model))
        return Labelling(replace(self.fair, codes=fair), people, model)


def read_labelling(table: pd.DataFrame, name: str, positive: str | None = None) -> Labelling:
    """Of a table that has been through `apart_from_model`."""
    both = parse_label(pd.concat([as_text(table[name]), model_labels(table, name)]), name, positive)
    people, model = np.split(both.codes, 2)
    return Labelling(replace(both, codes=np.where(source_of(table, name) == GUIDED, -1, people)), people, model)


def fair_only(table: pd.DataFrame, name: str) -> pd.Series:
    """A label column, blank where its label may not test a model."""
    return as_text(table[name]).mask(source_of(table, name).isin([GUIDED, MODEL]), "")


def unsettled(table: pd.DataFrame, name: str) -> int:
    """Reports of the random stream that were read and got no label."""
    return int(((source_of(table, name) == RANDOM) & (as_text(table[name]).str.strip() == "")).sum())
