"""The words, table and figure of `prevalence`'s page."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit import __version__
from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, WIDTH, Chart, legend, legend_height, panels, shortened
from nlp_toolkit.report.page import Section, counts_table, percent, shown

FEWEST_LABELS = 20  # with fewer, the model's mean error is too uncertain to correct by
TALLEST = 100  # rows; a figure with more grows no taller


def describe(
    table: pd.DataFrame, counts: dict[str, int], cautions: list[str], design: str, declared: bool
) -> tuple[list[str], list[Section]]:
    whole = table[table["group"] == "all"]
    distinct = whole.drop_duplicates(["label", "n"])  # once, where each patient has one report
    summary = [_finding(row) for row in distinct.itertuples()] + cautions
    if design != "cv":
        summary.append(
            "Only the test set's labels could correct the model. Train with five folds to use them all, which "
            "narrows the intervals."
        )
    words = (
        "Raw counts the model's answers, and is biased by its errors. Corrected is the figure to report. Labels "
        "alone ignores the model."
    )
    estimates = [words, shown(map(_cells, table.itertuples())), _chart("", whole)]
    for name, groups in table[table["group"] != "all"].groupby("label", sort=False):
        estimates.append(_chart(name, groups))
    return summary, [
        Section("Data", [counts_table(counts)]),
        Section("Estimates", estimates),
        Section("Methods", [_methods(design, declared)]),
    ]


def _finding(row: Any) -> str:
    if np.isnan(row.estimate):
        reason = f"there are {row.note}" if row.note.startswith("fewer") else row.note
        return f"{row.label}: no estimate per {row.unit}, because {reason}."
    return (
        f"{row.label}: {_in_words(row.estimate, row.low, row.high)} of {counted(row.n, row.unit)}, from "
        f"{row.labelled:,} labelled. Counting the model's answers would give {percent(row.raw)}."
    )


def _cells(row: Any) -> dict[str, object]:
    if np.isnan(row.estimate):
        corrected = row.note
        labels_alone = ""
    else:
        corrected = _in_words(row.estimate, row.low, row.high)
        labels_alone = _in_words(row.labels_alone, row.labels_alone_low, row.labels_alone_high)
    return {
        "Label": row.label,
        "Per": row.unit,
        "Group": row.group,
        "Number": row.n,
        "Labelled": row.labelled,
        "Raw": percent(row.raw),
        "Corrected": corrected,
        "Labels alone": labels_alone,
    }


def _methods(design: str, declared: bool) -> str:
    if design == "cv":
        scoring = (
            "each scored in cross-validation by a fit that had not seen its patient; unlabelled reports got "
            "the mean of those fits."
        )
    else:
        scoring = "from the held-out test set."
    if declared:
        sampling = "The investigators declared the labelled reports a random sample."
    else:
        sampling = "The labelled reports were a random sample of whole patients."
    return (
        "Prevalence was estimated by prediction-powered inference with power tuning: the mean predicted probability of "
        f"the unlabelled reports was corrected by the mean error on labelled ones, {scoring} {sampling} Intervals are "
        f"95% intervals on the logit scale, with patients as clusters. The analysis used nlp-toolkit {__version__}."
    )


def _in_words(estimate: float, low: float, high: float) -> str:
    return f"{percent(estimate)} (95% CI {percent(low)} to {percent(high)})"


def _chart(label: str, table: pd.DataFrame) -> Chart:
    names = table["group"] if label else table["label"] + ", per " + table["unit"]

    def draw(figure: Any) -> None:
        (axes,) = panels(figure, 1, 1, below=legend_height(2), left=2.3)
        places = np.arange(len(table))[::-1]
        axes.hlines(places, 100 * table["low"], 100 * table["high"], color=COLOURS[0])
        lines = axes.plot(100 * table["estimate"], places, "o", color=COLOURS[0], markersize=4)
        lines += axes.plot(100 * table["raw"], places, "x", color=COLOURS[1], markersize=4)
        axes.set_yticks(places, [shortened(name, 38) for name in names])
        axes.set(xlabel="Prevalence (%)", xlim=(0, None), ylim=(-0.7, len(table) - 0.3))
        legend(figure, lines, ["corrected, with 95% interval", "raw"])

    caption = f"{label}, per report, by group." if label else "Raw and corrected prevalence."
    return Chart(f"prevalence-{label}", caption, (WIDTH, 1.1 + 0.2 * min(len(table), TALLEST)), draw)
