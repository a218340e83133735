"""The words and tables of `risk`'s page."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from nlp_toolkit.phrasing import counted, listing, series
from nlp_toolkit.report.audit import audit_section
from nlp_toolkit.report.curves import Curve, performance_chart
from nlp_toolkit.report.page import Section, counts_table, in_cell, in_words, number, percent, plus_minus, shown
from nlp_toolkit.report.performance import comparison_section
from nlp_toolkit.report.risk_charts import decision_chart, importance_chart
from nlp_toolkit.report.tripod import RISK_STUDY, tripod_section
from nlp_toolkit.tabular.cases import RiskData
from nlp_toolkit.tabular.models.logistic import ENTER, STAY
from nlp_toolkit.tabular.registry import KINDS
from nlp_toolkit.tabular.results import Assessed
from nlp_toolkit.tabular.task import Cases
from nlp_toolkit.workflows.risk.page_logistic import cautions, logistic_sections
from nlp_toolkit.workflows.train.page import software

_METRICS = {
    "auc": "AUC", "average_precision": "Average precision", "prevalence": "Event rate", "brier": "Brier score",
    "calibration_intercept": "Calibration intercept", "calibration_slope": "Calibration slope",
}  # fmt: skip
_IMBALANCE = {
    "none": "Classes were not rebalanced.",
    "weights": "Except in logistic regression, classes were weighted equally, which overstates risks.",
    "smote": "Except in logistic regression, SMOTE added synthetic training cases, which overstates risks.",
    "balanced": "Each tree drew as many cases with the outcome as without, which overstates risks.",
}


def describe(
    data: RiskData, cases: Cases, assessed: list[Assessed], chosen: str, tables: dict[str, pd.DataFrame]
) -> tuple[list[str], list[Section]]:
    label, first, events = data.outcome.fair, assessed[0], int(cases.y.sum())
    outcome = label.name + ("" if label.yes_no else f" = {label.classes[1]}")
    where = (
        "They were trained on model-made outcomes, and tested on "
        f"{counted(int(data.tested.sum()), 'case')} that people labelled."
        if first.weak
        else "Each model was refitted in every resample, and scored on the patients left out of it."
    )
    summary = [
        f"The models predict {outcome} from {counted(len(data.variables), 'variable')}, in "
        f"{counted(len(cases.y), 'case')} with {counted(events, 'event')}. {where}"
    ]
    summary += [_finding(one, tables["metrics"]) for one in assessed]
    if len(assessed) > 1:
        summary.append(
            f"predict uses {chosen}, {'the first named' if first.weak else 'whose AUC was highest'}, unless "
            "you name another model."
        )
    if data.aside:
        reasons = pd.Series(list(data.aside)).groupby(list(data.aside.values()), sort=False)
        summary.append("Set aside: " + "; ".join(f"{listing(names, 20)} ({why})" for why, names in reasons) + ".")
    kinds = Counter(variable.kind for variable in data.variables)
    described = (
        f"Numbers or yes/no: {kinds['number']:,}. Categories: {kinds['category']:,}. Lists of codes or items: "
        f"{kinds['codes']:,}. Together they make {counted(len(cases.group), 'term')}."
    )
    sections = [Section("Data", [counts_table(data.counts), described])]
    if "model_label_audit" in tables:
        sections.append(audit_section(tables["model_label_audit"]))
    sections.append(_performance(data, assessed, tables["metrics"]))
    if "comparisons" in tables:
        sections.append(comparison_section(tables["comparisons"]))
    for one in (one for one in assessed if one.name == "logistic"):
        summary += cautions(tables["coefficients"], min(events, len(cases.y) - events), len(cases.group))
        sections += logistic_sections(data, one, tables, cases.select)
    importance = tables["importance"]
    charts = [
        importance_chart(
            one.name,
            importance[importance["model"] == one.name],
            data.terms[one.fitted.used],
            one.explained[:, one.fitted.used],
            one.shap,
        )
        for one in assessed
    ]
    sections.append(
        Section("Importance", ["These show what a model leans on, and not what causes the outcome.", *charts])
    )
    if cases.select and len(
        selected := importance[importance["model"].isin(["logistic", "forest"])].dropna(subset="share_chosen")
    ):
        often = selected.sort_values("share_chosen", ascending=False, kind="stable").groupby("model").head(30)
        rows = (
            {
                "Model": row.model,
                "Variable": row.variable,
                "Resamples that chose it": percent(row.share_chosen),
                "In the final model": "yes" * row.in_model,
            }
            for row in often.sort_values("model", kind="stable", ascending=False).itertuples()
        )
        sections.append(Section("Stability of selection", [shown(rows)]))
    sections.append(Section("Methods", [_methods(data, cases, assessed)]))
    return summary, [*sections, tripod_section(sections, RISK_STUDY)]


def _finding(one: Assessed, metrics: pd.DataFrame) -> str:
    own = metrics[metrics["model"] == one.name].set_index(["split", "metric"])[["estimate", "low", "high"]]
    auc, (precision, *_), (rate, *_) = (
        own.loc[one.split, metric].tolist() for metric in ("auc", "average_precision", "prevalence")
    )
    words = (
        f"{one.name}: AUC {in_words(auc[0], auc[1], auc[2], 3)}; average precision {number(precision)}, against "
        f"an event rate of {number(rate)}."
    )
    if ("optimism_corrected", "auc") in own.index:
        words += f" Its optimism-corrected AUC is {number(own.loc[('optimism_corrected', 'auc'), 'estimate'], 3)}."
    if failed := int(np.isnan(one.validation.held_out[:, 0]).sum()):
        words += f" {counted(failed, 'resample')} had one outcome only, and could not be scored."
    return (
        words
        + " This is not clearly better than chance." * (not auc[1] > 0.5)
        + " So high an AUC suggests that a predictor gives the outcome away." * (auc[0] > 0.99)
    )


def _performance(data: RiskData, assessed: list[Assessed], metrics: pd.DataFrame) -> Section:
    rows, curves = [], []
    for (model, split), own in metrics.groupby(["model", "split"], sort=False):
        figures = own.set_index("metric")
        cells = {
            title: in_cell(
                figures["estimate"][metric],
                figures["low"][metric],
                figures["high"][metric],
                2 if "calibration" in metric else 3,
            )
            for metric, title in _METRICS.items()
        }
        spread = (
            {"AUC, mean ± SD": plus_minus(*figures.loc["auc", ["estimate", "sd"]])}
            if split == "test" and not assessed[0].weak
            else {}
        )
        rows.append({"Model": model, "Scored": split.replace("_", " ")} | spread | cells)
    for one in assessed:
        log_odds = one.validation.predictions
        held = ~np.isnan(log_odds)
        curves.append(Curve(one.name, np.broadcast_to(data.y == 1, held.shape)[held], expit(log_odds[held])))
    words = "95% intervals stand under each figure." + (
        " Apparent figures come from the training cases and flatter every model, a forest most of all. "
        "Compare models by the others." * (not assessed[0].weak)
    )
    caption = (
        "Predictions for cases that a fit did not train on"
        + ", pooled over the first resamples" * (not assessed[0].weak)
        + "."
    )
    charts = (
        [performance_chart("performance", caption, curves, [], risks=True), decision_chart(curves)]
        if all(len(curve.truth) for curve in curves)
        else []
    )
    return Section("Performance", [words, shown(rows), *charts])


def _methods(data: RiskData, cases: Cases, assessed: list[Assessed]) -> str:
    names, first = [one.name for one in assessed], assessed[0]
    stated = [f"{variable.name}: {variable.fill:g}" for variable in data.variables if variable.fill is not None]
    words = [
        "Categories and lists of codes were one-hot encoded, with a level for missing values. Missing "
        "numbers took the training median" + (f", or a stated constant ({'; '.join(stated)})." if stated else "."),
        "We fitted "
        + "; ".join(KINDS[name].description + f" of {cases.trees:,} trees" * (name == "forest") for name in names)
        + ".",
        f"For logistic regression, variables with Wald p < {ENTER} on their own entered backward elimination, "
        f"and stayed at p < {STAY}; a category's levels moved together." * (cases.select and "logistic" in names),
        "For the forest, variables were eliminated by impurity importance, and their number was chosen by "
        "average precision on a quarter of the training patients." * (cases.select and "forest" in names),
        _IMBALANCE[cases.imbalance],
    ]
    counts = series([f"{len(one.validation.held_out):,} for {one.name}" for one in assessed])
    if first.weak:
        words.append(
            "Models were trained on model-made outcomes, and scored once on other patients whom "
            "people had labelled. Intervals come from resampling those patients."
        )
    else:
        design = "random 80:20 splits" if first.split == "test" else "bootstrap resamples"
        words.append(
            f"Imputation, selection, rebalancing and fitting were repeated in {design} of patients "
            f"({counts}), and each fit was scored on the patients left out. "
            "Figures are means over the resamples (medians for calibration), with their 2.5th and 97.5th "
            "percentiles, widened to a t interval under 100 resamples."
        )
    if "logistic" in names:
        words.append(
            "The shrinkage factor is the bootstrap's optimism-corrected calibration slope. Odds ratios have "
            "Wald intervals"
            + (
                ", made robust to patients with several cases."
                if len(np.unique(cases.patients)) < len(cases.y)
                else "."
            )
        )
    return " ".join(
        filter(None, [*words, "Each model answers yes from the risk that maximises expected F1.", software(cases.seed)])
    )
