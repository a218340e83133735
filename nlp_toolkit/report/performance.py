"""The parts of a page that say how well classifiers did."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.phrasing import counted, series
from nlp_toolkit.report.charts import Chart
from nlp_toolkit.report.curves import Curve, Triage, performance_chart
from nlp_toolkit.report.page import Section, in_cell, in_words, p_value, percent, shown
from nlp_toolkit.stats.resampling import RESAMPLES
from nlp_toolkit.validation.scored import Scored

FEW_CASES = 10
INTERVALS = (
    f"Intervals are 95% percentile intervals from {RESAMPLES:,} bootstrap resamples of patients, or Wilson intervals "
    "where a score was 0 or 1."
)
_RANKING = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "prevalence": "Its baseline",
    "brier": "Brier score",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
}
_ANSWERS = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
}


def finding(scored: Scored) -> str:
    """One label's result in plain words."""
    name, counts = scored.label.name, np.bincount(scored.codes, minlength=len(scored.label.classes))
    auc = scored.figure("auc")
    if len(counts) > 2:
        words = (
            f"{name}: mean AUC {in_words(*auc, 3)} over {len(counts)} classes; {scored.model} named the right one in "
            f"{percent(scored.right.mean())} of reports."
        )
    elif not scored.label.has_positive:
        found = [
            f"{(scored.right & (scored.codes == code)).sum():,} of {counts[code]:,} labelled {value}"
            for code, value in enumerate(scored.label.classes)
        ]
        words = (
            f"{name}: AUC {in_words(*auc, 3)}; {scored.model} found {series(found)}. Neither class was named as "
            "the positive one, so both are reported."
        )
    else:
        called = scored.answers.answer == 1
        hits, false = int((called & scored.right).sum()), int((called & ~scored.right).sum())
        positive = "" if scored.label.yes_no else f" ({scored.label.classes[1]} against {scored.label.classes[0]})"
        words = (
            f"{name}{positive}: AUC {in_words(*auc, 3)}; {scored.model} found {hits:,} of "
            f"{counted(counts[1], 'positive report')}, with {counted(false, 'false alarm')} among {counts[0]:,} "
            "negative."
        )
    if not auc[1] > 0.5:
        return f"{words} This is not clearly better than chance."
    return words + (
        f" A class has only {counted(counts.min(), 'report')} here, so this is uncertain."
        if counts.min() < FEW_CASES
        else ""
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
            "Metric": (_RANKING | _ANSWERS)[row.metric],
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
    drawn = [one for one in scored if one.label is label] if len(label.reported) == 1 else [chosen]
    curves = [
        Curve(
            one.model if len(label.reported) == 1 else label.classes[code],
            one.codes == code,
            one.answers.probability[:, code],
        )
        for one in drawn
        for code in one.names
    ]
    triage = [Triage(confidence(*one.answers[1:3]), ~one.right, one.answers.review) for one in drawn]
    subject = f"{label.name}, {chosen.model}" if len(drawn) == 1 else label.name
    each = ", each class against the rest" * (len(label.reported) > 1)
    caption = (
        f"{subject}{each}. Dashed lines are chance or perfect calibration. The dot under Review is what the flag did."
    )
    return performance_chart(f"performance-{label.name}", caption, curves, triage)


def _metrics_table(scored: list[Scored], chosen: Mapping[str, Scored], columns: dict[str, str]) -> pd.DataFrame:
    """Classes are listed for the chosen model only; metrics.csv has them all."""

    def rows(one: Scored) -> Iterator[dict[str, object]]:
        best, several = chosen[one.label.name] is one, len(scored) > len(chosen)
        names: dict[Any, str] = {None: one.label.name} if len(one.names) > 1 else {}
        names.update(one.names if best or not names else {})
        for code, name in names.items():
            size = (
                f"{len(one.codes):,}" if code is None else f"{(one.codes == code).sum():,}\xa0of\xa0{len(one.codes):,}"
            )
            row: dict[str, object] = {
                "Label": name + " (mean)" * (code is None),
                "Model": one.model + "\xa0✓" * (best and several),
                "Reports": size,
            }
            yield row | {
                title: in_cell(*one.figure(metric, name), 3 if metric in ("auc", "brier") else 2)
                for metric, title in columns.items()
            }

    return shown(row for one in scored for row in rows(one))
