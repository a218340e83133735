"""`risk`: risk models on a table of cases, validated with every step repeated in every resample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, FiniteFloat
from scipy.special import expit

from nlp_toolkit.data.tables import find_column
from nlp_toolkit.errors import InputError, require
from nlp_toolkit.models.calibration import best_threshold
from nlp_toolkit.models.task import at_most
from nlp_toolkit.parallel import Workers
from nlp_toolkit.report.audit import audit_table
from nlp_toolkit.report.result import Result
from nlp_toolkit.report.scored import ids_of
from nlp_toolkit.stats import resampling
from nlp_toolkit.stats.metrics import REFITTED, refitted_metrics
from nlp_toolkit.studies import risk_page, risk_tables, seen
from nlp_toolkit.studies.risk_data import RiskData, prepare_cases
from nlp_toolkit.studies.risk_tables import Assessed
from nlp_toolkit.studies.settings import Jobs, Names, Seed, SomeNames, study
from nlp_toolkit.tabular import inference
from nlp_toolkit.tabular.encoding import groups_of
from nlp_toolkit.tabular.forest import Forest
from nlp_toolkit.tabular.logistic import MOST_TERMS, LogisticRisk
from nlp_toolkit.tabular.registry import KINDS, RiskModels, check_kind
from nlp_toolkit.tabular.table import Recipe, default_id
from nlp_toolkit.tabular.task import Cases, RiskModel, filled
from nlp_toolkit.tabular.validation import Validation, auc_lost, validate

Tables = Annotated[
    Sequence[pd.DataFrame],
    BeforeValidator(lambda one: [one] if isinstance(one, pd.DataFrame) else one),
    Field(min_length=1),
]
Resamples = Annotated[int, Field(ge=2, le=100_000)] | None
MOST_SHUFFLED, EXPLAINED_CASES = 40, 200


@study
def risk(
    tables: Tables,
    outcome: str,
    models: SomeNames = ("logistic", "forest"),
    *,
    predictors: Names = (),
    exclude: Names = (),
    select: Literal["none", "backward"] = "none",
    bootstrap: Resamples = None,
    splits: Resamples = None,
    imbalance: Literal["none", "weights", "smote", "balanced"] = "none",
    trees: Annotated[int, Field(ge=1, le=10_000)] = 1000,
    id: str | None = None,
    patient: str | None = None,
    no_patient: bool = False,
    categorical: Names = (),
    codes: Names = (),
    items: Names = (),
    quantity: str | None = None,
    merge: Mapping[str, str] | None = None,
    fill: Mapping[str, FiniteFloat] | None = None,
    references: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: str | None = None,
) -> Result:
    """Model a yes/no `outcome` in one table, or in several joined on `id`. The options are the `risk` command's."""
    models = list(dict.fromkeys(map(check_kind, models)))
    if (
        imbalance == "balanced"
        and set(models) - {"logistic"} != {"forest"}
        or imbalance != "none"
        and models == ["logistic"]
    ):
        raise InputError("--imbalance never applies to logistic, and balanced applies to forest alone. Change --model.")
    if imbalance == "smote":
        require("imblearn", "risk", "SMOTE")
    recipe = Recipe(id or default_id(tables), list(items), quantity, dict(merge or {}), day_first)
    patient = patient or next(filter(None, (find_column(table, "patient_id") for table in tables)), None)
    data = prepare_cases(
        tables,
        outcome,
        recipe,
        patient,
        no_patient,
        predictors,
        exclude,
        categorical,
        codes,
        fill or {},
        references or {},
    )
    names, group = groups_of(data.variables)
    if "logistic" in models and len(group) > (most := min(MOST_TERMS, int(data.trained.sum()) // 2)):
        raise InputError(
            f"There are {len(group):,} terms, and logistic regression on these cases can take {most}. "
            "Choose some with --predictor or --exclude, or give --model forest."
        )
    everyone = Cases(
        data.x, data.y, data.trained.astype(np.uint8), data.groups, group, select == "backward", imbalance, trees, seed
    )
    complete, medians = everyone.imputed(np.arange(len(group)))
    plan = _Plan(
        data, everyone.where(data.trained), complete, filled(data.x, medians), bootstrap, splits, scheduler or jobs
    )
    assessed = [plan.assess(name) for name in models]

    results = {
        "metrics": risk_tables.metrics(data, assessed, seed),
        "split": ids_of(data.ids).assign(split=np.where(data.tested, "test", "train")),
        "predictions": risk_tables.predictions(data, assessed),
        "importance": risk_tables.importance(assessed, names, group),
    }
    if len(models) > 1:
        results["comparisons"] = risk_tables.comparisons(data, assessed)
    if len(audit := audit_table([data.outcome], data.groups, seed)):
        results["model_label_audit"] = audit
    for one in assessed:
        if isinstance(one.fitted, LogisticRisk) and isinstance(one.kept, LogisticRisk):
            results["univariable"] = inference.univariable(plan.cases, complete, data.terms)
            results["coefficients"] = inference.coefficients(complete, one.fitted, one.kept, data.terms)
            results["interactions"] = inference.interactions(complete, one.fitted.used, names)
    # People's labels are the test set of the weak-label design, and so may not choose the model.
    ranked = assessed if data.tested.any() else sorted(assessed, key=lambda one: -np.nan_to_num(one.estimate[0]))
    thresholds = {one.name: one.threshold for one in assessed}
    classes, kept = list(data.outcome.fair.classes), {one.name: one.kept for one in ranked}
    saved = RiskModels(
        data.outcome.fair.name,
        classes,
        recipe,
        None if no_patient else patient,
        data.variables,
        medians,
        kept,
        thresholds,
    )
    trained = saved.as_text(data.table[data.trained])
    if trained.duplicated().mean() < 0.005:  # otherwise other people's cases would match by chance
        results[seen.FINGERPRINTS] = seen.fingerprints(trained, plan.cases.patients, not no_patient)
    resolved = {
        "predictors": [variable.name for variable in data.variables],
        "set_aside": data.aside,
        "chosen": ranked[0].name,
    }
    resolved["resamples"] = {one.name: len(one.validation.held_out) for one in assessed}
    summary, page = risk_page.describe(data, complete, assessed, ranked[0].name, results)
    return Result(f"Risk of {saved.outcome}", summary, page, results, saved, resolved)


@dataclass(frozen=True, eq=False)
class _Plan:
    data: RiskData
    cases: Cases  # those that train, with their gaps
    complete: Cases
    x: np.ndarray  # every case, imputed
    bootstrap: int | None
    splits: int | None
    jobs: Workers

    def assess(self, name: str) -> Assessed:
        cases, weak = self.cases, bool(self.data.tested.any())
        fitted = KINDS[name].model.fit(self.complete)
        explained = self.complete.x[at_most(np.arange(len(cases.y)), EXPLAINED_CASES, cases.seed)]
        if isinstance(fitted, Forest) and not find_spec("shap"):
            shap, weight = None, fitted.importance
        else:
            shap = fitted.shap(explained)
            weight = abs(shap).mean(axis=0)
        weight = np.bincount(cases.group[fitted.used], weight, cases.group.max() + 1)
        shuffled = np.argsort(-weight, kind="stable")[:MOST_SHUFFLED]

        resampled, kept, factor = None, fitted, np.nan
        if name == "logistic" or not weak and not self.splits:
            sample = resampling.bootstrap(cases.patients, cases.seed, self.bootstrap or KINDS[name].resamples)
            resampled = validate(name, cases, sample, self.jobs, None if weak or self.splits else shuffled)
        if isinstance(fitted, LogisticRisk) and resampled:
            slopes = resampled.original[:, REFITTED.index("calibration_slope")]
            factor = float(np.clip(np.nanmean(slopes), 0, 1)) if np.isfinite(slopes).any() else 1.0
            kept = fitted.shrunk(factor, self.complete)
        if weak:
            split, validation = "test", self._on_people(kept, shuffled)
        elif self.splits:
            sample = resampling.random_splits(cases.patients, cases.y, cases.seed, self.splits)
            split, validation = "test", validate(name, cases, sample, self.jobs, shuffled)
        else:
            assert resampled
            split, validation = "out_of_bootstrap", resampled
        held = validation.predictions[~np.isnan(validation.predictions)]
        threshold = best_threshold(
            expit(kept.log_odds(self.complete.x) if weak or name == "logistic" or not len(held) else held)
        )
        return Assessed(
            name,
            split,
            weak,
            fitted,
            kept,
            factor,
            threshold,
            fitted.log_odds(self.complete.x),
            resampled,
            validation,
            explained,
            shap,
        )

    def _on_people(self, model: RiskModel, shuffled: np.ndarray) -> Validation:
        """One fit, scored in resamples of the patients whom people labelled. Resample 0 is those as they are."""
        data, tested = self.data, self.data.tested
        test = replace(self.cases, x=self.x[tested], y=data.y[tested])
        sample, log_odds = resampling.bootstrap(data.groups[tested], test.seed), model.log_odds(test.x)
        (scores,) = refitted_metrics(
            test.y, np.tile(log_odds, (len(sample.draws), 1)), [sample.draws[:, sample.patient]], [True]
        )
        predictions = np.full((1, len(tested)), np.nan)
        predictions[0, tested] = log_odds
        lost = np.array([auc_lost(model, replace(test, seed=seed), shuffled) for seed in range(5)])
        return Validation(
            scores,
            scores,
            scores,
            np.zeros((0, 0)),
            predictions,
            np.nan_to_num(expit(predictions[0])),
            tested.astype(int),
            lost,
        )
