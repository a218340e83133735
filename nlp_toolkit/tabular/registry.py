"""Every risk model by name, and how a study's models are saved."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from nlp_toolkit.errors import InputError, require
from nlp_toolkit.io.saved import RISK_MODEL, fields_of, reading_model, write_model
from nlp_toolkit.io.tables import as_text, column_key, find_column
from nlp_toolkit.models.review import Answers, Reason
from nlp_toolkit.phrasing import listing
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.tabular.encoding import Variable, encode
from nlp_toolkit.tabular.models.boosting import CatBoost, LightGbm
from nlp_toolkit.tabular.models.forest import Forest
from nlp_toolkit.tabular.models.logistic import LogisticRisk
from nlp_toolkit.tabular.models.tabnet import TabNet
from nlp_toolkit.tabular.table import Recipe
from nlp_toolkit.tabular.task import RiskModel, filled


class Kind(NamedTuple):
    model: type[RiskModel]
    description: str
    resamples: int  # by default
    needs: tuple[str, str] | None = None  # a module, and the extra that installs it


KINDS = {
    "logistic": Kind(LogisticRisk, "logistic regression", 1000),
    "forest": Kind(Forest, "a random forest", 100),
    "lightgbm": Kind(
        LightGbm, "LightGBM, with its rounds chosen on a quarter of the training patients", 100, ("lightgbm", "risk")
    ),
    "catboost": Kind(
        CatBoost, "CatBoost, with its rounds chosen on a quarter of the training patients", 100, ("catboost", "risk")
    ),
    "tabnet": Kind(TabNet, "TabNet, stopped early on a quarter of the training patients", 30, ("keras", "deep")),
}


def check_kind(name: str) -> str:
    key = name.strip().lower()
    if key not in KINDS:
        raise InputError(f"A risk model must be one of {listing(KINDS)}, not {name!r}.")
    if needs := KINDS[key].needs:
        require(*needs, f"The model {key}")
    return key


@dataclass(frozen=True, eq=False)
class RiskModels:
    """`models` run from the best in validation down."""

    outcome: str
    classes: list[str]
    recipe: Recipe
    patient: str | None
    variables: list[Variable]
    medians: np.ndarray
    models: dict[str, RiskModel]
    thresholds: dict[str, float]

    def choose(self, model: str | None) -> str:
        if model is not None and model.strip().lower() not in self.models:
            raise InputError(f"The study has no model {model!r}. Choose from: {listing(self.models)}.")
        return check_kind(model or next(iter(self.models)))

    def answer(self, model: str, table: pd.DataFrame) -> Answers:
        """Only the columns that the model reads need be there."""
        fitted, sizes = self.models[model], [len(variable.terms) for variable in self.variables]
        owner = np.arange(len(sizes)).repeat(sizes)
        x, review, needed = (
            np.zeros((len(table), len(owner))),
            np.zeros(len(table), bool),
            np.unique(owner[fitted.used]),
        )
        if len(needed):
            x[:, np.isin(owner, needed)], review = encode([self.variables[number] for number in needed], table)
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
            "models": {name: KINDS[name].model(**entry) for name, entry in content["models"].items()},
        }
        return RiskModels(**content | parts)


def _unmasked(variable: Variable, masks: Masks) -> Variable:
    """Without the study's private key, a masked level matches nothing, and a case that has it is flagged."""
    own = masks.by_column.get(column_key(variable.name), {})
    value_of = {mask: value for value, mask in own.items()}
    return variable.renamed(lambda level: value_of.get(level, level), {value.casefold(): own[value] for value in own})
