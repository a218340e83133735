"""The cases of a risk study: joined, checked and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_categories
from nlp_toolkit.data.reports import evident_patients, linked, patient_groups
from nlp_toolkit.data.sources import Labelling, model_column, read_labelling, source_of
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import MOST_COPIES
from nlp_toolkit.io.tables import as_text, column_key, find_column, require_column
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.tabular.encoding import Variable, choose_variables, encode
from nlp_toolkit.tabular.table import Recipe
from nlp_toolkit.validation.splits import patients_per_class

Array = np.ndarray
FEWEST_EVENTS = 5
OWN_COLUMNS = ("probability", "review", "evidence", "first_date", "excerpt", "error", "reason")
BESIDE_AN_ANSWER = ("probability", "review", "reason", "source")
BY_CHANCE = 0.01  # identical rows are copies if a case has less than this chance of meeting its double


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
    masks: Masks

    @property
    def terms(self) -> Array:
        return np.array([term for variable in self.variables for term in variable.terms], dtype=object)


def case_ids(table: pd.DataFrame, recipe: Recipe, patient: str | None) -> pd.DataFrame:
    """`report_id` is the case's id, or else its row number."""
    numbers = pd.Series(range(1, len(table) + 1), table.index)
    columns = {"report_id": table[require_column(table, recipe.id, "id")] if recipe.id else numbers}
    columns |= {"patient_id": table[require_column(table, patient, "patient")]} if patient else {}
    return pd.DataFrame({name: as_text(column).str.strip() for name, column in columns.items()})


def prepare_cases(
    tables: Sequence[pd.DataFrame], outcome: str, positive: str | None, recipe: Recipe, patient: str | None,
    no_patient: bool, predictors: Sequence[str], exclude: Sequence[str], categorical: Sequence[str],
    codes: Sequence[str], fill: Mapping[str, float], references: Mapping[str, str],
    masks: Masks,
) -> RiskData:  # fmt: skip
    table, counts = recipe.apply(tables, [outcome])
    for name in (*recipe.merge, *recipe.items):
        require_column(pd.concat([own.iloc[:0] for own in tables]), name, "merge" if name in recipe.merge else "items")
    outcome = require_column(table, outcome, "outcome")
    ids = case_ids(table, recipe, patient)
    groups = evident_patients(ids) if no_patient else patient_groups(ids, False)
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
    if weak.any() and not fair.any():
        raise InputError(
            f"Every value of {outcome!r} is a model's answer, and those cannot test another model. Add a table with "
            "people's own answers for some randomly drawn cases."
        )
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
            f'Add `positive="{first}"` or `positive="{second}"`.'
        )

    own = {find_column(table, f"{outcome}_{suffix}"): "belongs to the outcome" for suffix in OWN_COLUMNS}
    own[model_column(table, outcome)] = "belongs to the outcome"
    if source := find_column(table, f"{outcome}_source"):
        own |= {source: "belongs to the outcome"} if (source_of(table, outcome) != "").any() else {}
    family = outcome.partition("=")[0] + "="  # how predict, by patient, names the classes of one label
    own |= {name: "belongs to the outcome" for name in table.columns if str(name).startswith(family)}
    registry = [name[:-7] for name in map(str, table.columns) if name.endswith("_review") and name[:-7] in table]
    beside = {f"{name}_{suffix}": "repeats a prediction" for name in registry for suffix in BESIDE_AN_ANSWER}
    aside = {name: reason for name, reason in (({} if predictors else beside) | own).items() if name}
    aside |= {column: "an identifier" for name in (recipe.id, patient) if name and (column := find_column(table, name))}
    excluded = {require_column(table, name, "exclude"): "excluded" for name in exclude}
    for option, names in {
        "categorical": categorical,
        "codes": codes,
        "fill": fill,
        "references": references,
    }.items():
        for name in names:
            require_column(table, name, option)
    offered = list(dict.fromkeys(require_column(table, name, "predictors") for name in predictors)) or list(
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
        raise InputError(f"{refused[0]!r} cannot be a predictor ({aside[refused[0]]}). Take it out of `predictors`.")
    if not variables:
        raise InputError("No column can serve as a predictor. Add columns of numbers or categories.")
    rows = np.flatnonzero(trained | tested)
    variables = [_masked(variable, table, masks) for variable in variables]
    declared = groups
    groups = _with_copies_together(table[[variable.name for variable in variables]], groups)
    counts |= {
        "Cases": len(table),
        "Cases with no outcome": int((~fair & (labelling.train_only < 0)).sum()),
        "Left out: guided cases, which were picked for their likely outcome": int(
            (~weak & (labelling.train_only >= 0)).sum()
        ),
        "Left out: model-made outcomes of tested patients": int((weak & ~trained).sum()),
        "Cases trained on": int(trained.sum()),
        "Their events": int(y[trained].sum()),
        "Their patients": len(np.unique(declared[trained])),
        "Of those, joined to another because a row is a copy": len(np.unique(declared[trained]))
        - len(np.unique(groups[trained])),
        "Cases tested on, labelled by people": int(tested.sum()),
    }
    x = encode(variables, table.iloc[rows])[0]
    counts["Missing values imputed"] = int(np.isnan(x).sum())
    outcomes = (labelling.take(rows, np.zeros(len(rows), bool)), y[rows].astype(float), trained[rows], tested[rows])
    return RiskData(table.iloc[rows], ids.iloc[rows], groups[rows], *outcomes, x, variables, aside, counts, masks)


def _masked(variable: Variable, table: pd.DataFrame, masks: Masks) -> Variable:
    if variable.kind == "number":
        return variable
    is_list = variable.kind == "codes"
    values = variable.levels if is_list else as_categories(table[variable.name]).dropna().unique().tolist()
    return replace(
        variable, masks={value.casefold(): mask for value, mask in masks.learn(variable.name, values).items()}
    )


def _with_copies_together(predictors: pd.DataFrame, groups: Array) -> Array:
    """Rows that agree in every predictor stay together, where chance could not explain that."""
    codes = predictors.apply(lambda column: pd.factorize(column, use_na_sentinel=False)[0])
    two_agree = np.prod([((np.bincount(column) / len(column)) ** 2).sum() for _, column in codes.items()])
    same_row = pd.factorize(pd.util.hash_pandas_object(codes, index=False))[0]
    are_copies = len(codes) * two_agree < BY_CHANCE and same_row.max() + 1 < len(codes)
    if not are_copies:
        return groups
    common = np.bincount(same_row)[same_row] > MOST_COPIES  # such as the cases of whom nothing was recorded
    return linked(groups, np.where(common, len(codes) + np.arange(len(codes)), same_row))
