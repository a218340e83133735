"""The cases of a risk study: joined, checked and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nlp_toolkit.data.reports import patient_groups
from nlp_toolkit.data.sources import Labelling, read_labelling
from nlp_toolkit.data.splits import patients_per_class
from nlp_toolkit.data.tables import as_text, column_key, find_column, require_column
from nlp_toolkit.errors import InputError
from nlp_toolkit.tabular.encoding import Variable, choose_variables, encode
from nlp_toolkit.tabular.table import Recipe

Array = np.ndarray
FEWEST_EVENTS = 5
OWN_COLUMNS = ("probability", "review", "evidence", "first_date", "excerpt", "error", "source", "model")


@dataclass(frozen=True, eq=False)
class RiskData:
    """Where some outcomes are model-made, those train and people's are `tested`."""

    table: pd.DataFrame
    ids: pd.DataFrame
    groups: Array
    outcome: Labelling
    y: Array
    trained: Array
    tested: Array
    x: Array
    variables: list[Variable]
    aside: dict[str, str]
    counts: dict[str, int]

    @property
    def terms(self) -> Array:
        return np.array([term for variable in self.variables for term in variable.terms], dtype=object)


def case_ids(table: pd.DataFrame, recipe: Recipe, patient: str | None) -> pd.DataFrame:
    """`report_id` is the case's id, or else its row number."""
    numbers = pd.Series(range(1, len(table) + 1), table.index)
    columns = {"report_id": table[require_column(table, recipe.id, "--id")] if recipe.id else numbers}
    columns |= {"patient_id": table[require_column(table, patient, "--patient")]} if patient else {}
    return pd.DataFrame({name: as_text(column).str.strip() for name, column in columns.items()})


def prepare_cases(
    tables: Sequence[pd.DataFrame], outcome: str, positive: str | None, recipe: Recipe, patient: str | None,
    no_patient: bool, predictors: Sequence[str], exclude: Sequence[str], categorical: Sequence[str],
    codes: Sequence[str], fill: Mapping[str, float], references: Mapping[str, str],
) -> RiskData:  # fmt: skip
    table, counts = recipe.apply(tables)
    for name in (*recipe.merge, *recipe.items):
        require_column(pd.concat([own.iloc[:0] for own in tables]), name, "--merge and --items")
    outcome, ids = require_column(table, outcome, "--outcome"), case_ids(table, recipe, None if no_patient else patient)
    groups = np.arange(len(table)) if no_patient else patient_groups(ids, False)
    labelling = read_labelling(table, outcome, positive)
    if len(labelling.fair.classes) != 2:
        raise InputError(
            f"The outcome must have two values, and {outcome!r} has {len(labelling.fair.classes)}. Recode it "
            "as 0 and 1."
        )
    fair, weak = labelling.fair.codes >= 0, (labelling.fair.codes < 0) & (labelling.model >= 0)
    trained = weak & ~np.isin(groups, groups[fair])
    tested, trained = (fair, trained) if trained.any() else (np.zeros_like(fair), fair)
    y = np.where(fair, labelling.fair.codes, labelling.train_only)
    for mask, whose in ((fair, "that people labelled"), (trained, "to train on")):
        if (patients := patients_per_class(groups[mask], y[mask], 2)).min() < FEWEST_EVENTS:
            raise InputError(
                f"Among the cases {whose}, {patients[1]} patients have the outcome and {patients[0]} do not. "
                f"Validation needs {FEWEST_EVENTS} of each. Add cases."
            )
    if not labelling.fair.has_positive:
        first, second = labelling.fair.classes
        raise InputError(
            f"{outcome!r} is {first} or {second}, and only you can tell which is the event whose risk is wanted. "
            f'Add --positive "{first}" or --positive "{second}".'
        )

    own = {find_column(table, f"{outcome}_{suffix}"): "belongs to the outcome" for suffix in OWN_COLUMNS}
    family = outcome.partition("=")[0] + "="  # how predict --by-patient names the classes of one label
    own |= {name: "belongs to the outcome" for name in table.columns if str(name).startswith(family)}
    registry = [name[:-7] for name in map(str, table.columns) if name.endswith("_review") and name[:-7] in table]
    beside = {f"{name}_{suffix}": "repeats a prediction" for name in registry for suffix in ("probability", "review")}
    aside = {name: reason for name, reason in (({} if predictors else beside) | own).items() if name}
    aside |= {column: "an identifier" for name in (recipe.id, patient) if name and (column := find_column(table, name))}
    excluded = {require_column(table, name, "--exclude"): "excluded" for name in exclude}
    for option, names in {
        "--categorical": categorical,
        "--codes": codes,
        "--fill": fill,
        "--reference": references,
    }.items():
        for name in names:
            require_column(table, name, option)
    offered = list(dict.fromkeys(require_column(table, name, "--predictor") for name in predictors)) or list(
        table.columns.drop(outcome)
    )
    aside = {name: reason for name, reason in (aside | excluded | {outcome: "the outcome"}).items() if name in offered}
    pooled = [*codes, *recipe.items, *(name for name, rule in recipe.merge.items() if rule == "pool")]
    variables, unusable = choose_variables(
        table.loc[trained, [name for name in offered if name not in aside]], groups[trained],
        categorical=categorical, codes=list(map(column_key, pooled)), fill=fill, references=references,
    )  # fmt: skip
    aside |= unusable
    if predictors and (refused := [name for name in aside if name not in excluded]):
        raise InputError(f"{refused[0]!r} cannot be a predictor ({aside[refused[0]]}). Take it out of --predictor.")
    if not variables:
        raise InputError("No column can serve as a predictor. Add columns of numbers or categories.")
    rows = np.flatnonzero(trained | tested)
    counts |= {
        "Cases": len(table),
        "Cases with no outcome": int((~fair & (labelling.train_only < 0)).sum()),
        "Left out: guided cases, which were picked for their likely outcome": int(
            (~weak & (labelling.train_only >= 0)).sum()
        ),
        "Left out: model-made outcomes of tested patients": int((weak & ~trained).sum()),
        "Cases trained on": int(trained.sum()),
        "Their events": int(y[trained].sum()),
        "Their patients": len(np.unique(groups[trained])),
        "Cases tested on, labelled by people": int(tested.sum()),
    }
    x = encode(variables, table.iloc[rows])[0]
    counts["Missing values imputed"] = int(np.isnan(x).sum())
    outcomes = (labelling.take(rows, np.zeros(len(rows), bool)), y[rows].astype(float), trained[rows], tested[rows])
    return RiskData(table.iloc[rows], ids.iloc[rows], groups[rows], *outcomes, x, variables, aside, counts)
