"""The words, tables and figures of `curve`'s page."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, legend, legend_height, panels
from nlp_toolkit.report.page import Section, counts_table, in_words, number, plus_minus, shown
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.workflows.train.page import software, text_methods

WORTH_LABELLING = 0.01  # gain in AUC from twice the labels


def describe(
    cohort: Cohort, test: np.ndarray, tables: dict[str, pd.DataFrame], models: list[str], repeats: int, seed: int
) -> tuple[list[str], list[Section]]:
    means, reached, ahead = (tables[name] for name in ("curve_summary", "thresholds", "forecast"))
    summary = [
        f"Each size was drawn {counted(repeats, 'time')}, and scored on the same "
        f"{counted(int(test.sum()), 'report')} of patients who played no part in training."
    ]
    summary += cohort.notes
    sections = [Section("Data", [counts_table(cohort.counts)])]
    for name, own in means.groupby("label", sort=False):
        own_reached, own_ahead = reached[reached["label"] == name], ahead[ahead["label"] == name]
        summary.append(_advice(name, own, own_ahead))
        figures = shown(
            {
                "Model": row.model,
                "Labels": row.size,
                "AUC, mean ± SD": plus_minus(row.auc, row.auc_sd),
                "Average precision": plus_minus(row.average_precision, row.average_precision_sd),
                "Failed fits": f"{row.failed} of {row.fits}",
            }
            for row in own.itertuples()
        )
        needs = shown(
            {"Model": model}
            | {
                f"Labels for AUC {row.threshold:g}": "not reached" if pd.isna(row.size) else row.size
                for row in rows.itertuples()
            }
            | {
                f"Forecast at {row.size:,}": in_words(row.auc, row.low, row.high, 3)
                for row in own_ahead[own_ahead["model"] == model].iloc[1:].itertuples()
            }
            for model, rows in own_reached.groupby("model", sort=False)
        )
        sections.append(
            Section(name, [_chart(name, own, own_ahead, own_reached["threshold"].unique()), needs, figures])
        )
    if failed := int(means["failed"].sum()):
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


def _advice(name: str, means: pd.DataFrame, ahead: pd.DataFrame) -> str:
    largest = means[means["size"] == means["size"].max()].dropna(subset="auc")
    if largest.empty:
        return f"{name}: every fit at the largest size failed. Label more reports of the rarer class."
    best = largest.loc[largest["auc"].idxmax()]
    words = f"{name}: {best['model']} reached a mean AUC of {number(best['auc'], 3)} with {best['size']:,} labels."
    own = ahead[ahead["model"] == best["model"]]
    if own.empty:
        return f"{words} A forecast needs three sizes or more."
    now, double = own.iloc[0], own.iloc[1]
    verdict = (
        "more labels should help" if double["auc"] - now["auc"] >= WORTH_LABELLING else "more labels would add little"
    )
    if now["low"] <= 0.5:
        verdict = "the curve is not clearly above chance, and may stay there"
    return (
        f"{words} The forecast for {double['size']:,} is {in_words(double.auc, double.low, double.high, 3)}: {verdict}."
    )


def _chart(name: str, means: pd.DataFrame, ahead: pd.DataFrame, thresholds: np.ndarray) -> Chart:
    models = list(means["model"].unique())
    below = legend_height(len(models))

    def draw(figure: Any) -> None:
        lines = []
        for axes, metric in zip(panels(figure, 1, 2, below), ("auc", "average_precision"), strict=True):
            for model, colour in zip(models, COLOURS, strict=False):
                own, future = means[means["model"] == model], ahead[ahead["model"] == model]
                mean, spread = own[metric], own[f"{metric}_sd"].fillna(0)
                lines += axes.plot(own["size"], mean, marker="o", color=colour)
                axes.fill_between(
                    own["size"],
                    (mean - spread).clip(lower=0),
                    (mean + spread).clip(upper=1),
                    color=colour,
                    alpha=0.15,
                    lw=0,
                )
                if metric == "auc" and len(future):
                    axes.plot(future["size"], future["auc"], ":", color=colour)
                    axes.vlines(*(future[column].iloc[1:] for column in ("size", "low", "high")), color=colour, lw=0.6)
            for threshold in thresholds if metric == "auc" else ():
                axes.axhline(threshold, **GUIDE)
            title = "AUC" if metric == "auc" else "Average precision"
            axes.set(title=title, xlabel="Labelled reports", ylabel="On the test set")
            axes.set_xscale("log", base=2)
            low, high = axes.get_xlim()
            ticks = [size for size in means["size"].min() * 2 ** np.arange(20) if low <= size <= high]
            ticks = ticks[:: 1 + (len(ticks) > 8)]
            axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
        legend(figure, lines[: len(models)], models)

    caption = f"{name}. Bands are ±1 SD over the repeats. Dotted lines are forecasts, with their 95% intervals."
    return Chart(f"curve-{name}", caption, (WIDTH, 2.6 + below), draw)
