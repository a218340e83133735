"""ROC, precision-recall, calibration and review curves."""

from typing import Any, NamedTuple

import numpy as np

from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, legend, legend_height, panels, unit_square
from nlp_toolkit.stats.resampling import wilson

Array = np.ndarray


class Curve(NamedTuple):
    name: str
    truth: Array
    probability: Array


class Triage(NamedTuple):
    """A model's answers, for the plot of errors against the share of reports that a person reads."""

    confidence: Array
    wrong: Array
    flagged: Array


def performance_chart(name: str, caption: str, curves: list[Curve], triage: list[Triage], risks: bool = False) -> Chart:
    """`risks` are seldom near 0 or 1, so their calibration is shown by tenths of the cases."""
    few = len(curves) <= len(COLOURS)
    below = legend_height(len(curves)) if few and len(curves) > 1 else 0

    def draw(figure: Any) -> None:
        roc, precision, calibration, *rest = panels(figure, 1, 4 if triage else 3, below)
        unit_square(roc, "ROC", "1 − specificity", "Sensitivity")
        unit_square(precision, "Precision–recall", "Sensitivity", "Positive predictive value")
        unit_square(calibration, "Calibration", "Predicted probability", "Observed share")
        for axes in (roc, calibration):
            axes.plot([0, 1], [0, 1], **GUIDE)
        lines = []
        for number, (_, truth, probability) in enumerate(curves):
            style = {"color": COLOURS[number]} if few else {"color": COLOURS[0], "alpha": 0.35, "linewidth": 0.7}
            hits, false = running_counts(truth, probability)
            lines += roc.plot(*roc_points(truth, probability), **style)
            recall, right = hits / max(hits[-1], 1), hits / (hits + false)
            precision.plot(np.r_[0, recall], np.r_[right[0], right], drawstyle="steps-pre", **style)
            precision.plot([0, 1], [truth.mean()] * 2, **GUIDE)
            predicted, observed, low, high = _calibration_points(truth, probability, risks)
            calibration.plot(predicted, observed, marker="o", **style)
            if len(curves) == 1 and not risks:
                calibration.vlines(predicted, low, high, linewidth=0.6, **style)
        if risks:
            top = min(1.0, np.ceil(11 * max(np.max(line.get_xydata()) for line in calibration.lines[1:])) / 10)
            calibration.set(xlim=(0, top), ylim=(0, top), xticks=np.arange(0, top, 0.1 + 0.1 * (top > 0.4)))
            calibration.set_yticks(calibration.get_xticks())
        for axes in rest:
            _draw_triage(axes, triage, COLOURS if len(triage) == len(curves) else ("#444444",))
        if below:
            legend(figure, lines, [curve.name for curve in curves])

    return Chart(name, caption, (WIDTH, (2.0 if triage else 2.4) + below), draw)


def running_counts(truth: Array, score: Array) -> tuple[Array, Array]:
    """True and false positives at each distinct threshold."""
    order = np.argsort(-score, kind="stable")
    last = np.r_[np.diff(score[order]) != 0, True]
    return truth[order].cumsum()[last], (~truth[order]).cumsum()[last]


def roc_points(truth: Array, score: Array) -> tuple[Array, Array]:
    hits, false = running_counts(truth, score)
    return np.r_[0, false / max(false[-1], 1)], np.r_[0, hits / max(hits[-1], 1)]


def _calibration_points(truth: Array, probability: Array, tenths: bool) -> Array:
    edges = np.quantile(probability, np.arange(1, 10) / 10) if tenths else [0.05, 0.2, 0.4, 0.6, 0.8, 0.95]
    bins = np.digitize(probability, edges)
    members = [bins == number for number in np.unique(bins)]
    return np.array([(probability[m].mean(), truth[m].mean(), *wilson(truth[m].mean(), m.sum())) for m in members]).T


def _draw_triage(axes: Any, triage: list[Triage], colours: tuple[str, ...]) -> None:
    highest = 1.0
    for (confidence, wrong, flagged), colour in zip(triage, colours, strict=False):
        kept = np.arange(1, len(wrong) + 1)
        errors = 100 * wrong[np.argsort(-confidence, kind="stable")].cumsum() / kept
        shown = kept >= len(kept) / 10  # beyond that, too few reports are left to give a rate
        axes.plot(100 * (1 - kept / len(kept))[shown], errors[shown], color=colour)
        if not flagged.all():
            axes.plot(
                100 * flagged.mean(), 100 * wrong[~flagged].mean(), "o", color=colour, markersize=4.5, clip_on=False
            )
        highest = max(highest, errors[shown].max())
    axes.set(title="Review", xlabel="Left to a person (%)", ylabel="Errors in the rest (%)", xticks=[0, 50, 100])
    axes.set(xlim=(-2, 102), ylim=(-0.02 * highest, 1.1 * highest))
    axes.locator_params(axis="y", nbins=3, integer=True)
