"""The parts of a page that say how well classifiers did."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Ints
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.phrasing import counted, series
from nlp_toolkit.report.charts import Chart
from nlp_toolkit.report.curves import Curve, Triage, performance_chart
from nlp_toolkit.report.page import Section, in_cell, in_words, p_value, percent, shown
from nlp_toolkit.report.titles import METRIC_TITLES, titles_of
from nlp_toolkit.stats.resampling import RESAMPLES
from nlp_toolkit.validation.scored import Scored

FEW_CASES = 10  # in a class; with fewer, one report moves its sensitivity by over ten points
CHANCE = 0.5  # the AUC of guessing
FINELY_SHOWN = ("auc", "brier")  # good models differ in these only at the third decimal

# These describe stats/intervals.py, stats/calibration.py and stats/metrics.py, and must change with them.
PROBABILITY_INTERVALS = (
    "Intervals are 95% intervals with patients as clusters. For AUC, average precision and the Brier score, each limit "
    "is a quantile of the beta distribution with the figure's mean and variance, after adding one unseen patient who "
    f"would move that limit outwards. The variance came from {RESAMPLES:,} bootstrap resamples of patients or, for the "
    "Brier score, from the cluster-robust formula. The intervals of the calibration intercept and slope span four Wald "
    "intervals with one-step jackknife standard errors and t quantiles: of the data as they are, nearly without the "
    "worst-fitted patient, with an unseen positive patient who scores like the median negative, and with the reverse."
)
INTERVALS = (
    f"{PROBABILITY_INTERVALS} Shares, such as sensitivity, were treated like the Brier score, which for independent "
    "reports gives the Clopper–Pearson interval. F1's limits were transformed from those of the share of right answers "
    "among reports that were positive or called so. For a mean over classes, their intervals were combined by the "
    "method of variance estimates recovery (MOVER) and, except for calibration, widened to take in the bias-corrected "
    "normal bootstrap interval."
)

_RANKING = titles_of("auc", "average_precision", "prevalence", "brier", "calibration_intercept", "calibration_slope")
_RANKING["prevalence"] = "Its baseline"  # it stands beside average precision
_ANSWERS = titles_of("accuracy", "sensitivity", "specificity", "ppv", "npv", "f1")


def finding(scored: Scored) -> str:
    """One label's result in plain words."""
    counts = np.bincount(scored.codes, minlength=len(scored.label.classes))
    auc, low, high = scored.figure("auc")
    auc_words = in_words(auc, low, high, 3)
    if len(counts) > 2:
        words = (
            f"{scored.label.name}: mean AUC {auc_words} over {len(counts)} classes; {scored.model} named the right "
            f"one in {percent(scored.right.mean())} of reports."
        )
    elif scored.label.has_positive:
        words = _positives_found(scored, counts, auc_words)
    else:
        words = _both_classes_found(scored, counts, auc_words)
    if not low > CHANCE:  # or undefined
        return f"{words} This is not clearly better than chance."
    if counts.min() < FEW_CASES:
        return f"{words} A class has only {counted(counts.min(), 'report')} here, so this is uncertain."
    return words


def _positives_found(scored: Scored, counts: Ints, auc_words: str) -> str:
    label = scored.label
    called = scored.answers.answer == 1
    hits = int((called & scored.right).sum())
    false_alarms = int((called & ~scored.right).sum())
    contrast = "" if label.yes_no else f" ({label.classes[1]} against {label.classes[0]})"
    return (
        f"{label.name}{contrast}: AUC {auc_words}; {scored.model} found {hits:,} of "
        f"{counted(counts[1], 'positive report')}, with {counted(false_alarms, 'false alarm')} among {counts[0]:,} "
        "negative."
    )


def _both_classes_found(scored: Scored, counts: Ints, auc_words: str) -> str:
    found = []
    for code, value in enumerate(scored.label.classes):
        hits = (scored.right & (scored.codes == code)).sum()
        found.append(f"{hits:,} of {counts[code]:,} labelled {value}")
    return (
        f"{scored.label.name}: AUC {auc_words}; {scored.model} found {series(found)}. Neither class was named as "
        "the positive one, so both are reported."
    )


def result_sections(scored: list[Scored], chosen: Mapping[str, Scored]) -> list[Section]:
    return [
        Section(
            "Ranking and calibration",
            [
                "AUC is the chance that a positive report scores above a negative one. Average precision is to be "
                "read beside its baseline, the share of positives. Well calibrated probabilities have intercept 0 "
                "and slope 1; a dash means undefined, as when the classes separate perfectly. 95% intervals stand "
                "under each figure.",
                _metrics_table(scored, chosen, _RANKING),
            ],
        ),
        Section(
            "Answers",
            [
                "PPV and NPV are the shares of positive and of negative answers that were right. They hold only "
                "where the finding is as common as it is here.",
                _metrics_table(scored, chosen, _ANSWERS),
            ],
        ),
    ]


def comparison_section(comparisons: pd.DataFrame) -> Section:
    table = shown(
        {
            "Label": row.label,
            "Model": row.model,
            "Metric": METRIC_TITLES[row.metric],
            "Difference": in_cell(row.difference, row.low, row.high, 3),
            "Test": row.test,
            "p": p_value(row.p),
            "Adjusted p": p_value(row.p_adjusted),
        }
        for row in comparisons.itertuples()
    )
    words = (
        f"Each model minus {comparisons['reference'].iloc[0]}, on the same data. "
        "P-values are adjusted by the Benjamini–Hochberg method within each metric."
    )
    return Section("Model comparisons", [words, table])


def label_chart(scored: list[Scored], chosen: Scored) -> Chart:
    """For a finding, a line for each model; otherwise the chosen model's line for each class."""
    label = chosen.label
    by_model = len(label.reported) == 1
    drawn = [result for result in scored if result.label is label] if by_model else [chosen]
    curves = []
    triage = []
    for result in drawn:
        answers = result.answers
        for code in result.names:
            name = result.model if by_model else label.classes[code]
            curves.append(Curve(name, result.codes == code, answers.probability[:, code]))
        triage.append(Triage(confidence(answers.probability, answers.answer), ~result.right, answers.review))
    subject = f"{label.name}, {chosen.model}" if len(drawn) == 1 else label.name
    if not by_model:
        subject += ", each class against the rest"
    caption = f"{subject}. Dashed lines are chance or perfect calibration. The dot under Review is what the flag did."
    return performance_chart(f"performance-{label.name}", caption, curves, triage)


def _metrics_table(scored: list[Scored], chosen: Mapping[str, Scored], columns: dict[str, str]) -> pd.DataFrame:
    """Classes are listed for the chosen model only; metrics.csv has them all."""
    several_models = len(scored) > len(chosen)
    rows = []
    for result in scored:
        is_chosen = chosen[result.label.name] is result
        model = f"{result.model}\xa0✓" if is_chosen and several_models else result.model
        reports = f"{len(result.codes):,}"
        has_mean = len(result.names) > 1
        if has_mean:
            front = {"Label": f"{result.label.name} (mean)", "Model": model, "Reports": reports}
            rows.append(front | _metric_cells(result, result.label.name, columns))
        if is_chosen or not has_mean:
            for code, name in result.names.items():
                in_class = (result.codes == code).sum()
                front = {"Label": name, "Model": model, "Reports": f"{in_class:,}\xa0of\xa0{reports}"}
                rows.append(front | _metric_cells(result, name, columns))
    return shown(rows)


def _metric_cells(scored: Scored, name: str, columns: dict[str, str]) -> dict[str, str]:
    return {
        title: in_cell(*scored.figure(metric, name), 3 if metric in FINELY_SHOWN else 2)
        for metric, title in columns.items()
    }
