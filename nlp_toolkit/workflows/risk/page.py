"""The words and tables of `risk`'s page."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from nlp_toolkit.phrasing import counted, listing, series
from nlp_toolkit.report.audit import audit_section
from nlp_toolkit.report.curves import Curve, performance_chart
from nlp_toolkit.report.methods import software
from nlp_toolkit.report.page import Section, counts_table, in_cell, in_words, number, percent, plus_minus, shown
from nlp_toolkit.report.performance import CHANCE, PROBABILITY_INTERVALS, comparison_section
from nlp_toolkit.report.risk_charts import decision_chart, importance_chart
from nlp_toolkit.report.titles import titles_of
from nlp_toolkit.report.tripod import RISK_STUDY, tripod_section
from nlp_toolkit.stats.resampling import FEW_RESAMPLES
from nlp_toolkit.tabular.cases import RiskData
from nlp_toolkit.tabular.registry import KINDS
from nlp_toolkit.tabular.results import APPARENT_RESAMPLES, Assessed
from nlp_toolkit.tabular.task import Cases
from nlp_toolkit.workflows.risk.page_logistic import cautions, logistic_sections

SUSPECT_AUC = 0.99  # honest predictors of a clinical outcome hardly ever reach this
MOST_SET_ASIDE = 20  # names for each reason, which keeps the summary short
MOST_SELECTED = 30  # variables of each model in the table of selection
_METRICS = titles_of("auc", "average_precision", "prevalence", "brier", "calibration_intercept", "calibration_slope")
_IMBALANCE = {
    "none": "Classes were not rebalanced.",
    "weights": "Except in logistic regression, classes were weighted equally, which overstates risks.",
    "smote": "Except in logistic regression, SMOTE added synthetic training cases, which overstates risks.",
    "balanced": "Each tree drew as many cases with the outcome as without, which overstates risks.",
}


def describe(
    data: RiskData, cases: Cases, assessed: list[Assessed], chosen: str, tables: dict[str, pd.DataFrame]
) -> tuple[list[str], list[Section]]:
    """The summary and the sections. `chosen` names the model that `predict` will use."""
    summary = _summary(data, cases, assessed, chosen, tables["metrics"])
    sections = [_data_section(data, cases)]
    if "model_label_audit" in tables:
        sections.append(audit_section(tables["model_label_audit"]))
    sections.append(_performance(data, assessed, tables["metrics"]))
    if "comparisons" in tables:
        sections.append(comparison_section(tables["comparisons"]))
    for model in assessed:
        if model.kind.odds_ratios:
            events = int(cases.y.sum())
            rarer_outcomes = min(events, len(cases.y) - events)
            summary += cautions(tables["coefficients"], rarer_outcomes, len(cases.group))
            sections += logistic_sections(data, model, tables, cases.select)
    sections.append(_importance_section(data, assessed, tables["importance"]))
    if cases.select:
        sections += _selection_sections(tables["importance"])
    sections.append(Section("Methods", [_methods(data, cases, assessed)]))
    return summary, [*sections, tripod_section(sections, RISK_STUDY)]


def _summary(data: RiskData, cases: Cases, assessed: list[Assessed], chosen: str, metrics: pd.DataFrame) -> list[str]:
    label = data.outcome.fair
    outcome = label.name if label.yes_no else f"{label.name} = {label.classes[1]}"
    if assessed[0].weak:
        tested = counted(int(data.tested.sum()), "case")
        design = f"They were trained on model-made outcomes, and tested on {tested} that people labelled."
        why_chosen = "the first named"
    else:
        design = "Each model was refitted in every resample, and scored on the patients left out of it."
        why_chosen = "whose AUC was highest"
    summary = [
        f"The models predict {outcome} from {counted(len(data.variables), 'variable')}, in "
        f"{counted(len(cases.y), 'case')} with {counted(int(cases.y.sum()), 'event')}. {design}"
    ]
    summary += [_finding(model, metrics) for model in assessed]
    if len(assessed) > 1:
        summary.append(f"predict uses {chosen}, {why_chosen}, unless you name another model.")
    if data.aside:
        by_reason = pd.Series(list(data.aside)).groupby(list(data.aside.values()), sort=False)
        listed = "; ".join(f"{listing(names, MOST_SET_ASIDE)} ({reason})" for reason, names in by_reason)
        summary.append(f"Set aside: {listed}.")
    return summary


def _finding(model: Assessed, metrics: pd.DataFrame) -> str:
    figures = metrics[metrics["model"] == model.name].set_index(["split", "metric"])[["estimate", "low", "high"]]
    estimates = figures["estimate"]
    auc, low, high = figures.loc[model.split, "auc"].tolist()
    precision = float(estimates[model.split, "average_precision"])
    rate = float(estimates[model.split, "prevalence"])
    words = (
        f"{model.name}: AUC {in_words(auc, low, high, 3)}; average precision {number(precision)}, against "
        f"an event rate of {number(rate)}."
    )
    if ("optimism_corrected", "auc") in estimates.index:
        words += f" Its optimism-corrected AUC is {number(estimates['optimism_corrected', 'auc'], 3)}."
    failed = int(np.isnan(model.validation.held_out[:, 0]).sum())
    if failed:
        words += f" {counted(failed, 'resample')} had one outcome only, and could not be scored."
    if not low > CHANCE:  # or undefined
        words += " This is not clearly better than chance."
    if auc > SUSPECT_AUC:
        words += " So high an AUC suggests that a predictor gives the outcome away."
    return words


def _data_section(data: RiskData, cases: Cases) -> Section:
    kinds = Counter(variable.kind for variable in data.variables)
    words = (
        f"Numbers or yes/no: {kinds['number']:,}. Categories: {kinds['category']:,}. Lists of codes or items: "
        f"{kinds['codes']:,}. Together they make {counted(len(cases.group), 'term')}."
    )
    return Section("Data", [counts_table(data.counts), words])


def _performance(data: RiskData, assessed: list[Assessed], metrics: pd.DataFrame) -> Section:
    refitted = not assessed[0].weak
    words = "95% intervals stand under each figure."
    caption = "Predictions for cases that a fit did not train on"
    if refitted:
        words += (
            " Apparent figures come from the training cases and flatter every model, a forest most of all. "
            "Compare models by the others."
        )
        caption += ", pooled over the first resamples"
    curves = [_held_out_curve(data, model) for model in assessed]
    charts = []
    if all(len(curve.truth) for curve in curves):
        charts = [performance_chart("performance", f"{caption}.", curves, [], risks=True), decision_chart(curves)]
    return Section("Performance", [words, _performance_table(metrics, refitted), *charts])


def _performance_table(metrics: pd.DataFrame, refitted: bool) -> pd.DataFrame:
    rows = []
    for (model, split), scores in metrics.groupby(["model", "split"], sort=False):
        figures = scores.set_index("metric")
        row = {"Model": model, "Scored": split.replace("_", " ")}
        if split == "test" and refitted:
            row["AUC, mean ± SD"] = plus_minus(*figures.loc["auc", ["estimate", "sd"]])
        for metric, title in _METRICS.items():
            estimate, low, high = figures.loc[metric, ["estimate", "low", "high"]]
            row[title] = in_cell(estimate, low, high, 2 if "calibration" in metric else 3)
        rows.append(row)
    return shown(rows)


def _held_out_curve(data: RiskData, model: Assessed) -> Curve:
    log_odds = model.validation.predictions
    held_out = ~np.isnan(log_odds)
    truth = np.broadcast_to(data.y == 1, log_odds.shape)
    return Curve(model.name, truth[held_out], expit(log_odds[held_out]))


def _importance_section(data: RiskData, assessed: list[Assessed], importance: pd.DataFrame) -> Section:
    charts = []
    for model in assessed:
        table = importance[importance["model"] == model.name]
        used = model.fitted.used
        values = model.explained[:, used]
        charts.append(importance_chart(model.name, table, data.terms[used], values, model.shap, model.kind.shap_scale))
    return Section("Importance", ["These show what a model leans on, and not what causes the outcome.", *charts])


def _selection_sections(importance: pd.DataFrame) -> list[Section]:
    """Empty where no model selected variables in resamples."""
    selects = importance["model"].map(lambda name: KINDS[name].selection is not None)
    selected = importance[selects].dropna(subset="share_chosen")
    if selected.empty:
        return []
    often = selected.sort_values("share_chosen", ascending=False, kind="stable").groupby("model").head(MOST_SELECTED)
    rows = (
        {
            "Model": row.model,
            "Variable": row.variable,
            "Resamples that chose it": percent(row.share_chosen),
            "In the final model": "yes" if row.in_model else "",
        }
        for row in often.sort_values("model", kind="stable", ascending=False).itertuples()
    )
    return [Section("Stability of selection", [shown(rows)])]


def _methods(data: RiskData, cases: Cases, assessed: list[Assessed]) -> str:
    names = [model.name for model in assessed]
    sentences = [_encoding_methods(data), *_fitting_methods(cases, names), *_validation_methods(assessed)]
    if any(model.kind.odds_ratios for model in assessed):
        patients_repeat = len(np.unique(cases.patients)) < len(cases.y)
        robust = ", made robust to patients with several cases" if patients_repeat else ""
        sentences.append("The shrinkage factor is the bootstrap's optimism-corrected calibration slope.")
        sentences.append(f"Odds ratios have Wald intervals{robust}.")
    sentences.append("Each model answers yes from the risk that maximises expected F1.")
    sentences.append(software(cases.seed))
    return " ".join(sentences)


def _encoding_methods(data: RiskData) -> str:
    stated = [f"{variable.name}: {variable.fill:g}" for variable in data.variables if variable.fill is not None]
    constants = f", or a stated constant ({'; '.join(stated)})" if stated else ""
    return (
        "Categories and lists of codes were one-hot encoded, with a level for missing values. Missing "
        f"numbers took the training median{constants}."
    )


def _fitting_methods(cases: Cases, names: list[str]) -> list[str]:
    fitted = []
    for name in names:
        size = f" of {cases.trees:,} trees" if KINDS[name].uses_trees else ""
        fitted.append(KINDS[name].description + size)
    sentences = [f"We fitted {'; '.join(fitted)}."]
    if cases.select:
        sentences += filter(None, (KINDS[name].selection for name in names))
    sentences.append(_IMBALANCE[cases.imbalance])
    return sentences


def _validation_methods(assessed: list[Assessed]) -> list[str]:
    """This describes the intervals of tabular/results.py, and must change with them."""
    if assessed[0].weak:
        return [
            "Models were trained on model-made outcomes, and scored once on other patients whom people had labelled.",
            PROBABILITY_INTERVALS,
        ]
    design = "random 80:20 splits" if assessed[0].split == "test" else "bootstrap resamples"
    counts = series([f"{len(model.validation.held_out):,} for {model.name}" for model in assessed])
    sentences = [
        f"Imputation, selection, rebalancing and fitting were repeated in {design} of patients ({counts}), and each "
        "fit was scored on the patients left out.",
        "Figures are means over the resamples (medians for calibration), with their 2.5th and 97.5th percentiles; "
        f"under {FEW_RESAMPLES} resamples these were widened to take in the figure ± t standard deviations.",
        f"Apparent figures have the same percentiles from {APPARENT_RESAMPLES:,} bootstrap resamples of patients, "
        "without refitting.",
    ]
    if any(model.kind.optimism_corrected for model in assessed):
        sentences.append("Optimism-corrected figures and their limits are the apparent ones less the mean optimism.")
    return sentences
