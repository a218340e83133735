"""The words, table and figure of `prevalence`'s page."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit import __version__
from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, WIDTH, Chart, legend, legend_height, panels, shortened
from nlp_toolkit.report.page import Section, counts_table, percent, shown

FEWEST_LABELS = 20


def describe(
    table: pd.DataFrame, counts: dict[str, int], cautions: list[str], design: str, declared: bool
) -> tuple[list[str], list[Section]]:
    whole = table[table["group"] == "all"]
    summary = [
        f"{row.label}: "
        + (
            f"no estimate per {row.unit}, because {'there are ' * row.note.startswith('fewer')}{row.note}."
            if np.isnan(row.estimate)
            else (
                f"{_in_words(row.estimate, row.low, row.high)} of {counted(row.n, row.unit)}, from "
                f"{row.labelled:,} labelled. Counting the model's answers would give {percent(row.raw)}."
            )
        )
        for row in whole.drop_duplicates(["label", "n"]).itertuples()  # once, where each patient has one report
    ] + cautions
    if design != "cv":
        summary.append(
            "Only the test set's labels could correct the model. Train with five folds to use them all, which "
            "narrows the intervals."
        )
    rows = (
        {
            "Label": row.label,
            "Per": row.unit,
            "Group": row.group,
            "Number": row.n,
            "Labelled": row.labelled,
            "Raw": percent(row.raw),
            "Corrected": row.note if np.isnan(row.estimate) else _in_words(row.estimate, row.low, row.high),
            "Labels alone": ""
            if np.isnan(row.estimate)
            else _in_words(row.labels_alone, row.labels_alone_low, row.labels_alone_high),
        }
        for row in table.itertuples()
    )
    words = (
        "Raw counts the model's answers, and is biased by its errors. Corrected is the figure to report. Labels "
        "alone ignores the model."
    )
    methods = (
        "Prevalence was estimated by prediction-powered inference with power tuning: the mean predicted probability of "
        "the unlabelled reports was corrected by the mean error on labelled ones, "
        + (
            "each scored in cross-validation by a fit that had not seen its patient; unlabelled reports got "
            "the mean of those fits. "
            if design == "cv"
            else "from the held-out test set. "
        )
        + (
            "The investigators declared the labelled reports a random sample. "
            if declared
            else "The labelled reports were a random sample of whole patients. "
        )
        + (
            "Intervals are 95% intervals on the logit scale, with patients as clusters. The analysis used "
            f"nlp-toolkit {__version__}."
        )
    )
    charts = [_chart(name, own) for name, own in table[table["group"] != "all"].groupby("label", sort=False)]
    estimates = [words, shown(rows), _chart("", whole), *charts]
    return summary, [
        Section("Data", [counts_table(counts)]),
        Section("Estimates", estimates),
        Section("Methods", [methods]),
    ]


def _in_words(estimate: float, low: float, high: float) -> str:
    return f"{percent(estimate)} (95% CI {percent(low)} to {percent(high)})"


def _chart(label: str, table: pd.DataFrame) -> Chart:
    names = table["group"] if label else table["label"] + ", per " + table["unit"]

    def draw(figure: Any) -> None:
        (axes,), places = panels(figure, 1, 1, legend_height(2), 2.3), np.arange(len(table))[::-1]
        axes.hlines(places, 100 * table["low"], 100 * table["high"], color=COLOURS[0])
        lines = axes.plot(100 * table["estimate"], places, "o", color=COLOURS[0], markersize=4)
        lines += axes.plot(100 * table["raw"], places, "x", color=COLOURS[1], markersize=4)
        axes.set_yticks(places, [shortened(name, 38) for name in names])
        axes.set(xlabel="Prevalence (%)", xlim=(0, None), ylim=(-0.7, len(table) - 0.3))
        legend(figure, lines, ["corrected, with 95% interval", "raw"])

    caption = f"{label}, per report, by group." if label else "Raw and corrected prevalence."
    return Chart(f"prevalence-{label}", caption, (WIDTH, 1.1 + 0.2 * min(len(table), 100)), draw)
