"""ROC, precision-recall, calibration and review curves."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from nlp_toolkit.arrays import Bools, Floats
from nlp_toolkit.report.charts import (
    COLOURS,
    DARK_GREY,
    GUIDE,
    WIDTH,
    Chart,
    legend,
    legend_height,
    panels,
    unit_square,
)
from nlp_toolkit.stats.resampling import wilson

CALIBRATION_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)  # narrow at the ends, where most reports lie
LEAST_KEPT = 10  # with under one report in so many left, there are too few to give an error rate


class Curve(NamedTuple):
    name: str
    truth: Bools
    probability: Floats


class Triage(NamedTuple):
    """A model's answers, for the plot of errors against the share of reports that a person reads."""

    confidence: Floats
    wrong: Bools
    flagged: Bools


def performance_chart(name: str, caption: str, curves: list[Curve], triage: list[Triage], risks: bool = False) -> Chart:
    """`risks` are seldom near 0 or 1, so their calibration is shown by tenths of the cases."""
    coloured = len(curves) <= len(COLOURS)
    below = legend_height(len(curves)) if coloured and len(curves) > 1 else 0

    def draw(figure: Any) -> None:
        every = panels(figure, 1, 4 if triage else 3, below)
        roc, precision, calibration = every[:3]
        unit_square(roc, "ROC", "1 − specificity", "Sensitivity")
        unit_square(precision, "Precision–recall", "Sensitivity", "Positive predictive value")
        unit_square(calibration, "Calibration", "Predicted probability", "Observed share")
        for axes in (roc, calibration):
            axes.plot([0, 1], [0, 1], **GUIDE)
        lines = []
        for number, (_, truth, probability) in enumerate(curves):
            style = {"color": COLOURS[number]} if coloured else {"color": COLOURS[0], "alpha": 0.35, "linewidth": 0.7}
            lines += roc.plot(*roc_points(truth, probability), **style)
            precision.plot(*precision_recall_points(truth, probability), drawstyle="steps-pre", **style)
            precision.plot([0, 1], [truth.mean(), truth.mean()], **GUIDE)
            predicted, observed, low, high = _calibration_points(truth, probability, tenths=risks)
            calibration.plot(predicted, observed, marker="o", **style)
            if len(curves) == 1 and not risks:
                calibration.vlines(predicted, low, high, linewidth=0.6, **style)
        if risks:
            _zoom_to_points(calibration)
        if triage:
            _draw_triage(every[3], triage, COLOURS if len(triage) == len(curves) else (DARK_GREY,))
        if below:
            legend(figure, lines, [curve.name for curve in curves])

    height = 2.0 if triage else 2.4
    return Chart(name, caption, (WIDTH, height + below), draw)


def roc_points(truth: Bools, score: Floats) -> tuple[Floats, Floats]:
    """1 − specificity and sensitivity at each distinct threshold. The rate of an absent class stays at 0."""
    from sklearn.metrics import roc_curve

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No (positive|negative) samples")
        false_alarms, sensitivity, _ = roc_curve(truth, score, drop_intermediate=False)
    return np.nan_to_num(false_alarms), np.nan_to_num(sensitivity)


def precision_recall_points(truth: Bools, score: Floats) -> tuple[Floats, Floats]:
    """Sensitivity and PPV from the highest threshold down. The curve starts level with its first real point."""
    from sklearn.metrics import precision_recall_curve

    if not truth.any():
        return np.zeros(1), np.zeros(1)
    precision, recall, _ = precision_recall_curve(truth, score)
    precision[-1] = precision[-2]  # scikit-learn ends on a precision of 1, which no threshold gave
    return recall[::-1], precision[::-1]


def _calibration_points(truth: Bools, probability: Floats, tenths: bool) -> Floats:
    """Rows of the mean prediction, the observed share and its Wilson limits, with a column for each bin."""
    edges = np.quantile(probability, np.arange(1, 10) / 10) if tenths else CALIBRATION_EDGES
    bins = np.digitize(probability, edges)
    points = []
    for number in np.unique(bins):
        members = bins == number
        observed = truth[members].mean()
        points.append((probability[members].mean(), observed, *wilson(observed, members.sum())))
    return np.array(points).T


def _zoom_to_points(axes: Any) -> None:
    """End both axes at a round figure, a tenth or more above the highest point."""
    highest = max(np.max(line.get_xydata()) for line in axes.lines[1:])  # the first line is the diagonal
    top = min(1.0, np.ceil(11 * highest) / 10)
    step = 0.2 if top > 0.4 else 0.1
    axes.set(xlim=(0, top), ylim=(0, top), xticks=np.arange(0, top, step))
    axes.set_yticks(axes.get_xticks())


def _draw_triage(axes: Any, triage: list[Triage], colours: tuple[str, ...]) -> None:
    highest = 1.0
    for (confidence, wrong, flagged), colour in zip(triage, colours, strict=False):
        surest_first = np.argsort(-confidence, kind="stable")
        kept = np.arange(1, len(wrong) + 1)
        percent_errors = 100 * wrong[surest_first].cumsum() / kept
        percent_read = 100 * (1 - kept / len(kept))
        shown = kept >= len(kept) / LEAST_KEPT
        axes.plot(percent_read[shown], percent_errors[shown], color=colour)
        if not flagged.all():
            flag_point = (100 * flagged.mean(), 100 * wrong[~flagged].mean())
            axes.plot(*flag_point, "o", color=colour, markersize=4.5, clip_on=False)
        highest = max(highest, percent_errors[shown].max())
    axes.set(title="Review", xlabel="Left to a person (%)", ylabel="Errors in the rest (%)", xticks=[0, 50, 100])
    axes.set(xlim=(-2, 102), ylim=(-0.02 * highest, 1.1 * highest))
    axes.locator_params(axis="y", nbins=3, integer=True)
