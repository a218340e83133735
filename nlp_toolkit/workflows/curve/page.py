"""The words, tables and figures of `curve`'s page."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Floats
from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, legend, legend_height, panels
from nlp_toolkit.report.methods import software, text_methods
from nlp_toolkit.report.page import Section, counts_table, in_words, number, plus_minus, shown
from nlp_toolkit.report.performance import CHANCE
from nlp_toolkit.report.titles import METRIC_TITLES
from nlp_toolkit.validation.cohort import Cohort

WORTH_LABELLING = 0.01  # gain in AUC from twice the labels
MOST_TICKS = 8  # sizes that can be written under a panel
MOST_DOUBLINGS = 20  # from the smallest size, which is more than any study spans


def describe(
    cohort: Cohort, test: Bools, tables: dict[str, pd.DataFrame], models: list[str], repeats: int, seed: int
) -> tuple[list[str], list[Section]]:
    means = tables["curve_summary"]
    summary = [
        f"Each size was drawn {counted(repeats, 'time')}, and scored on the same "
        f"{counted(int(test.sum()), 'report')} of patients who played no part in training."
    ]
    summary += cohort.notes
    sections = [Section("Data", [counts_table(cohort.counts)])]
    for name, label_means in means.groupby("label", sort=False):
        reached = tables["thresholds"][tables["thresholds"]["label"] == name]
        forecast = tables["forecast"][tables["forecast"]["label"] == name]
        summary.append(_advice(name, label_means, forecast))
        chart = _chart(name, label_means, forecast, reached["threshold"].unique())
        sections.append(Section(name, [chart, _needs_table(reached, forecast), _means_table(label_means)]))
    failed = int(means["failed"].sum())
    if failed:
        summary.append(
            f"{failed:,} of {means['fits'].sum():,} fits failed, as when a draw holds one class only. Means leave "
            "them out; thresholds and forecasts count them as chance."
        )
    methods = (
        f"{text_methods(cohort, models, False)} A quarter of the patients, stratified over the labels, was set aside "
        "for testing. From the rest, every model received the same distinct reports at each size and repeat, and was "
        "tuned or stopped early within them. Forecasts come from inverse power laws with a floor, weighted by their "
        f"fit; their intervals allow for the size of the test set. {software(seed)}"
    )
    return summary, [*sections, Section("Methods", [methods])]


def _means_table(means: pd.DataFrame) -> pd.DataFrame:
    return shown(
        {
            "Model": row.model,
            "Labels": row.size,
            f"{METRIC_TITLES['auc']}, mean ± SD": plus_minus(row.auc, row.auc_sd),
            METRIC_TITLES["average_precision"]: plus_minus(row.average_precision, row.average_precision_sd),
            "Failed fits": f"{row.failed} of {row.fits}",
        }
        for row in means.itertuples()
    )


def _needs_table(reached: pd.DataFrame, forecast: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for model, thresholds in reached.groupby("model", sort=False):
        cells = {"Model": model}
        for row in thresholds.itertuples():
            cells[f"Labels for AUC {row.threshold:g}"] = "not reached" if pd.isna(row.size) else row.size
        larger_sizes = forecast[forecast["model"] == model].iloc[1:]  # the first row is the present size
        for row in larger_sizes.itertuples():
            cells[f"Forecast at {row.size:,}"] = in_words(row.auc, row.low, row.high, 3)
        rows.append(cells)
    return shown(rows)


def _advice(name: str, means: pd.DataFrame, forecast: pd.DataFrame) -> str:
    largest = means[means["size"] == means["size"].max()].dropna(subset="auc")
    if largest.empty:
        return f"{name}: every fit at the largest size failed. Label more reports of the rarer class."
    best = largest.loc[largest["auc"].idxmax()]
    words = f"{name}: {best['model']} reached a mean AUC of {number(best['auc'], 3)} with {best['size']:,} labels."
    ahead = forecast[forecast["model"] == best["model"]]
    if ahead.empty:
        return f"{words} A forecast needs three sizes or more."
    now = ahead.iloc[0]
    double = ahead.iloc[1]
    if now["low"] <= CHANCE:
        verdict = "the curve is not clearly above chance, and may stay there"
    elif double["auc"] - now["auc"] >= WORTH_LABELLING:
        verdict = "more labels should help"
    else:
        verdict = "more labels would add little"
    expected = in_words(double["auc"], double["low"], double["high"], 3)
    return f"{words} The forecast for {double['size']:,} is {expected}: {verdict}."


def _chart(name: str, means: pd.DataFrame, forecast: pd.DataFrame, thresholds: Floats) -> Chart:
    models = list(means["model"].unique())
    below = legend_height(len(models))

    def draw(figure: Any) -> None:
        auc, precision = panels(figure, 1, 2, below)
        lines = []
        for model, colour in zip(models, COLOURS, strict=False):
            model_means = means[means["model"] == model]
            lines += _draw_means(auc, model_means, "auc", colour)
            _draw_means(precision, model_means, "average_precision", colour)
            ahead = forecast[forecast["model"] == model]
            if len(ahead):
                auc.plot(ahead["size"], ahead["auc"], ":", color=colour)
                larger = ahead.iloc[1:]
                auc.vlines(larger["size"], larger["low"], larger["high"], color=colour, lw=0.6)
        for threshold in thresholds:
            auc.axhline(threshold, **GUIDE)
        _label_axes(auc, "auc", means["size"].min())
        _label_axes(precision, "average_precision", means["size"].min())
        legend(figure, lines, models)

    caption = f"{name}. Bands are ±1 SD over the repeats. Dotted lines are forecasts, with their 95% intervals."
    return Chart(f"curve-{name}", caption, (WIDTH, 2.6 + below), draw)


def _draw_means(axes: Any, means: pd.DataFrame, metric: str, colour: str) -> list[Any]:
    spread = means[f"{metric}_sd"].fillna(0)
    low = (means[metric] - spread).clip(lower=0)
    high = (means[metric] + spread).clip(upper=1)
    lines = axes.plot(means["size"], means[metric], marker="o", color=colour)
    axes.fill_between(means["size"], low, high, color=colour, alpha=0.15, lw=0)
    return lines


def _label_axes(axes: Any, metric: str, smallest: int) -> None:
    axes.set(title=METRIC_TITLES[metric], xlabel="Labelled reports", ylabel="On the test set")
    axes.set_xscale("log", base=2)
    low, high = axes.get_xlim()
    ticks = [size for size in smallest * 2 ** np.arange(MOST_DOUBLINGS) if low <= size <= high]
    if len(ticks) > MOST_TICKS:
        ticks = ticks[::2]
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
