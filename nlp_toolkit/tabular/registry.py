"""A study's risk models: how they answer, and how they are saved."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from nlp_toolkit.arrays import Floats
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.saved import RISK_MODEL, fields_of, reading_model, write_model
from nlp_toolkit.io.tables import as_text, column_key, find_column
from nlp_toolkit.models.review import Answers, Reason
from nlp_toolkit.phrasing import listing
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.tabular.encoding import Variable, encode
from nlp_toolkit.tabular.kinds import KINDS, check_kind
from nlp_toolkit.tabular.table import Recipe
from nlp_toolkit.tabular.task import RiskModel, filled


@dataclass(frozen=True, eq=False)
class RiskModels:
    """`models` run from the best in validation down."""

    outcome: str
    classes: list[str]
    recipe: Recipe
    patient: str | None
    variables: list[Variable]
    medians: Floats
    models: dict[str, RiskModel]
    thresholds: dict[str, float]

    def choose(self, model: str | None) -> str:
        if model is not None and model.strip().lower() not in self.models:
            raise InputError(f"The study has no model {model!r}. Choose from: {listing(self.models)}.")
        return check_kind(model or next(iter(self.models)))

    def answer(self, model: str, table: pd.DataFrame) -> Answers:
        """Only the columns that the model reads need be there."""
        fitted = self.models[model]
        sizes = [len(variable.terms) for variable in self.variables]
        variable_of_term = np.arange(len(sizes)).repeat(sizes)
        needed = np.unique(variable_of_term[fitted.used])
        x = np.zeros((len(table), len(variable_of_term)))
        review = np.zeros(len(table), bool)
        if len(needed):
            terms, review = encode([self.variables[number] for number in needed], table)
            x[:, np.isin(variable_of_term, needed)] = terms
        risk = expit(fitted.log_odds(filled(x, self.medians)))
        answer = (risk >= self.thresholds[model]).astype(int)
        reason = np.where(review, Reason.UNLIKE_TRAINING, Reason.NONE)
        return Answers(np.arange(len(table)), np.c_[1 - risk, risk], answer, reason)

    def as_text(self, table: pd.DataFrame) -> pd.Series:
        """Each case's values in one string, by which a case that was trained on can be known again."""
        columns = [find_column(table, variable.name) for variable in self.variables]
        values = (as_text(table[name]).str.strip().to_numpy() for name in columns if name)
        return pd.Series(map("|".join, zip(*values, strict=True)), table.index, "str")

    def save(self, path: str | PathLike[str]) -> None:
        parts = {
            "recipe": fields_of(self.recipe),
            "variables": [fields_of(variable.renamed(variable.shown, {})) for variable in self.variables],
            "models": {name: fields_of(model) for name, model in self.models.items()},
        }
        write_model(path, RISK_MODEL, fields_of(self) | parts)


def load_risk_models(path: str | PathLike[str]) -> RiskModels:
    masks = Masks.of_study(path)
    with reading_model(path, RISK_MODEL) as content:
        parts: dict[str, Any] = {
            "recipe": Recipe(**content["recipe"]),
            "variables": [_unmasked(Variable(**entry), masks) for entry in content["variables"]],
            "models": {name: KINDS.for_saved(name).model(**entry) for name, entry in content["models"].items()},
        }
        return RiskModels(**content | parts)


def _unmasked(variable: Variable, masks: Masks) -> Variable:
    """Without the study's private key, a masked level matches nothing, and a case that has it is flagged."""
    mask_of = masks.by_column.get(column_key(variable.name), {})
    value_of = {mask: value for value, mask in mask_of.items()}
    by_lower_case = {value.casefold(): mask for value, mask in mask_of.items()}
    return variable.renamed(lambda level: value_of.get(level, level), by_lower_case)
