"""Decision curves, odds ratios and importance."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Floats, Numbers, Strings
from nlp_toolkit.report.charts import COLOURS, DARK_GREY, GUIDE, WIDTH, Chart, legend, legend_height, panels, shortened
from nlp_toolkit.report.curves import Curve

SHOWN = 15  # variables, which stay legible in one figure
LONGEST_NAME = 22  # characters that fit beside a bar
JITTER = 0.28  # of a row's height either way, so that dots seldom hide each other
HIGHEST_ACTION = 4  # times the event rate; few cases have a higher risk


def net_benefit(truth: Bools, probability: Floats, thresholds: Floats) -> Floats:
    """True positives less false ones weighted by the threshold's odds, per case (Vickers and Elkin 2006)."""
    hits = _at_or_above(probability[truth], thresholds)
    false_alarms = _at_or_above(probability[~truth], thresholds)
    harm = false_alarms * thresholds / (1 - thresholds)
    return (hits - harm) / len(truth)


def _at_or_above(risks: Floats, thresholds: Floats) -> Numbers:
    return len(risks) - np.sort(risks).searchsorted(thresholds)


def decision_chart(curves: list[Curve]) -> Chart:
    below = legend_height(len(curves) + 2)
    rate = curves[0].truth.mean()
    highest = np.clip(HIGHEST_ACTION * rate, 0.1, 0.95)
    thresholds = np.linspace(0.001, highest, 120)

    def draw(figure: Any) -> None:
        (axes,) = panels(figure, 1, 1, below, left=0.65)
        lines = []
        for (_, truth, probability), colour in zip(curves, COLOURS, strict=False):
            lines += axes.plot(thresholds, net_benefit(truth, probability, thresholds), color=colour)
        acting_on_all = rate - (1 - rate) * thresholds / (1 - thresholds)
        lines += axes.plot(thresholds, acting_on_all, **GUIDE)
        lines += axes.plot(thresholds, np.zeros_like(thresholds), color=DARK_GREY, linewidth=0.7)
        axes.set(xlabel="Risk at which one would act", ylabel="Net benefit", ylim=(-0.2 * rate, 1.1 * rate))
        legend(figure, lines, [*(curve.name for curve in curves), "act on all", "act on none"])

    caption = "Decision curve, on cases that a fit did not train on. A model helps where it is above both grey lines."
    return Chart("decision-curve", caption, (0.7 * WIDTH, 2.4 + below), draw)


def importance_chart(
    model: str, table: pd.DataFrame, terms: Strings, values: Floats, shap: Floats | None, scale: str
) -> Chart:
    """`terms`, `values` and `shap` have a column for each term that the model reads."""
    table = table.dropna(subset="auc_lost").head(SHOWN)[::-1]

    def draw(figure: Any) -> None:
        left, right = panels(figure, 1, 2, left=1.3, gap=1.45)
        _draw_permutation(left, table)
        if shap is None or not shap.size:
            right.remove()
            return
        _draw_shap(right, terms, values, shap)
        right.set(title="SHAP", xlabel=f"Effect on {scale}")
        for axes in (left, right):
            axes.locator_params(axis="x", nbins=4)

    caption = f"{model}: AUC lost on held-out cases when a variable is shuffled"
    if shap is None:
        caption += ". SHAP values need the extra risk."
    else:
        caption += f", and SHAP values of {len(values)} cases. Red is a high value, blue a low one."
    rows = max(len(table), min(SHOWN, len(terms)))
    return Chart(f"importance-{model}", caption, (WIDTH, 0.9 + 0.16 * rows), draw)


def _draw_permutation(axes: Any, table: pd.DataFrame) -> None:
    places = range(len(table))
    spread = table["auc_lost_sd"].fillna(0)
    axes.barh(places, table["auc_lost"], height=0.6, xerr=spread, color=COLOURS[0], error_kw={"lw": 0.6})
    axes.set_yticks(places, [shortened(name, LONGEST_NAME) for name in table["variable"]])
    axes.set(title="Permutation", xlabel="AUC lost, ±1 SD")


def _draw_shap(axes: Any, terms: Strings, values: Floats, shap: Floats) -> None:
    """A row of dots for each strong term, coloured by the rank of the case's value."""
    strongest = np.argsort(abs(shap).mean(axis=0), kind="stable")[-SHOWN:]
    ranks = pd.DataFrame(values[:, strongest]).rank(method="dense") - 1
    shades = ranks / ranks.max().clip(lower=1)
    heights = np.arange(len(strongest)) + np.random.default_rng(0).uniform(-JITTER, JITTER, ranks.shape)
    axes.scatter(
        shap[:, strongest], heights, s=3, c=shades.to_numpy().ravel(), cmap="coolwarm", linewidths=0, rasterized=True
    )
    axes.axvline(0, **GUIDE)
    axes.set_yticks(range(len(strongest)), [shortened(name, LONGEST_NAME) for name in terms[strongest]])
