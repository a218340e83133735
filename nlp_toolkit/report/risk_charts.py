"""Decision curves, odds ratios and importance."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, legend, legend_height, panels, shortened
from nlp_toolkit.report.curves import Curve

Array = np.ndarray
SHOWN = 15


def net_benefit(truth: Array, probability: Array, thresholds: Array) -> Array:
    """True positives less false ones weighted by the threshold's odds, per case (Vickers and Elkin 2006)."""
    hits, false = (
        len(own) - np.sort(own).searchsorted(thresholds) for own in (probability[truth], probability[~truth])
    )
    return (hits - false * thresholds / (1 - thresholds)) / len(truth)


def decision_chart(curves: list[Curve]) -> Chart:
    below, rate = legend_height(len(curves) + 2), curves[0].truth.mean()
    thresholds = np.linspace(0.001, min(0.95, max(0.1, 4 * rate)), 120)

    def draw(figure: Any) -> None:
        (axes,), lines = panels(figure, 1, 1, below, 0.65), []
        for (_, truth, probability), colour in zip(curves, COLOURS, strict=False):
            lines += axes.plot(thresholds, net_benefit(truth, probability, thresholds), color=colour)
        lines += axes.plot(thresholds, rate - (1 - rate) * thresholds / (1 - thresholds), **GUIDE)
        lines += axes.plot(thresholds, 0 * thresholds, color="#444444", linewidth=0.7)
        axes.set(xlabel="Risk at which one would act", ylabel="Net benefit", ylim=(-0.2 * rate, 1.1 * rate))
        legend(figure, lines, [*(curve.name for curve in curves), "act on all", "act on none"])

    caption = "Decision curve, on cases that a fit did not train on. A model helps where it is above both grey lines."
    return Chart("decision-curve", caption, (0.7 * WIDTH, 2.4 + below), draw)


def importance_chart(model: str, table: pd.DataFrame, terms: Array, values: Array, shap: Array | None) -> Chart:
    """`terms`, `values` and `shap` have a column for each term that the model reads."""
    table = table.dropna(subset="auc_lost").head(SHOWN)[::-1]

    def draw(figure: Any) -> None:
        left, right = panels(figure, 1, 2, left=1.3, gap=1.45)
        left.barh(
            range(len(table)),
            table["auc_lost"],
            0.6,
            xerr=table["auc_lost_sd"].fillna(0),
            color=COLOURS[0],
            error_kw={"lw": 0.6},
        )
        left.set_yticks(range(len(table)), [shortened(name, 22) for name in table["variable"]])
        left.set(title="Permutation", xlabel="AUC lost, ±1 SD")
        if shap is None or not shap.size:
            right.remove()
            return
        top, random = np.argsort(abs(shap).mean(axis=0), kind="stable")[-SHOWN:], np.random.default_rng(0)
        ranks = pd.DataFrame(values[:, top]).rank(method="dense").apply(lambda own: (own - 1) / max(own.max() - 1, 1))
        heights = np.arange(len(top)) + random.uniform(-0.28, 0.28, ranks.shape)
        right.scatter(
            shap[:, top], heights, 3, ranks.to_numpy().ravel(), cmap="coolwarm", linewidths=0, rasterized=True
        )
        right.axvline(0, **GUIDE)
        right.set_yticks(range(len(top)), [shortened(name, 22) for name in terms[top]])
        right.set(title="SHAP", xlabel=f"Effect on {'risk' if model == 'forest' else 'log odds'}")
        for axes in (left, right):
            axes.locator_params(axis="x", nbins=4)

    caption = f"{model}: AUC lost on held-out cases when a variable is shuffled" + (
        ". SHAP values need the extra risk."
        if shap is None
        else f", and SHAP values of {len(values)} cases. Red is a high value, blue a low one."
    )
    return Chart(f"importance-{model}", caption, (WIDTH, 0.9 + 0.16 * max(len(table), min(SHOWN, len(terms)))), draw)
