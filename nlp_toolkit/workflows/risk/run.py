"""`risk`: risk models on a table of cases, validated with every step repeated in every resample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, FiniteFloat

from nlp_toolkit.errors import InputError, require
from nlp_toolkit.io.tables import column_key, find_column
from nlp_toolkit.report.audit import audit_table
from nlp_toolkit.report.result import Result
from nlp_toolkit.tabular import inference
from nlp_toolkit.tabular import results as risk_tables
from nlp_toolkit.tabular.cases import prepare_cases
from nlp_toolkit.tabular.encoding import groups_of
from nlp_toolkit.tabular.models.logistic import MOST_TERMS, LogisticRisk
from nlp_toolkit.tabular.plan import Plan
from nlp_toolkit.tabular.registry import RiskModels, check_kind
from nlp_toolkit.tabular.table import Recipe, default_id
from nlp_toolkit.tabular.task import Cases, filled
from nlp_toolkit.validation import seen
from nlp_toolkit.validation.scored import ids_of
from nlp_toolkit.workflows.risk import page as risk_page
from nlp_toolkit.workflows.study import ClassName, Jobs, Names, Seed, SomeNames, study

Tables = Annotated[
    Sequence[pd.DataFrame],
    BeforeValidator(lambda one: [one] if isinstance(one, pd.DataFrame) else one),
    Field(min_length=1),
]
Resamples = Annotated[int, Field(ge=2, le=100_000)] | None


@study
def risk(
    tables: Tables,
    outcome: str,
    models: SomeNames = ("logistic", "forest"),
    *,
    positive: Mapping[str, ClassName] | ClassName | None = None,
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
        raise InputError(
            "`imbalance` never applies to logistic, and balanced applies to forest alone. Change `models`."
        )
    if imbalance == "smote":
        require("imblearn", "risk", "SMOTE")
    recipe = Recipe(id or default_id(tables), list(items), quantity, dict(merge or {}), day_first)
    patient = patient or next(filter(None, (find_column(table, "patient_id") for table in tables)), None)
    data = prepare_cases(
        tables,
        outcome,
        _positive_class(outcome, positive),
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
            "Choose some with `predictors` or `exclude`, or name only forest in `models`."
        )
    everyone = Cases(
        data.x, data.y, data.trained.astype(np.uint8), data.groups, group, select == "backward", imbalance, trees, seed
    )
    complete, medians = everyone.imputed(np.arange(len(group)))
    plan = Plan(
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
    declared = np.arange(len(complete.y)) if no_patient else complete.patients  # for the odds ratios' intervals
    complete = replace(complete, patients=declared)
    for one in assessed:
        if isinstance(one.fitted, LogisticRisk) and isinstance(one.kept, LogisticRisk):
            results["univariable"] = inference.univariable(replace(plan.cases, patients=declared), complete, data.terms)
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
    summary += data.masks.note(pd.DataFrame({"term": data.terms}))
    results |= data.masks.tables()
    return Result(f"Risk of {saved.outcome}", summary, page, results, saved, resolved)


def _positive_class(outcome: str, positive: Mapping[str, str] | str | None) -> str | None:
    """Given as CLASS or, as for `train`, with the outcome's name."""
    if positive is None:
        return None
    for name, value in [positive.rpartition("=")[::2]] if isinstance(positive, str) else positive.items():
        if column_key(name) == column_key(outcome):
            return value
    if isinstance(positive, str):
        return positive
    raise InputError(f"positive must name a class of the outcome {outcome!r}. Correct it.")
