"""The one metric set, computed for every bootstrap resample at once."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from nlp_toolkit.kernels import kernel
from nlp_toolkit.stats.resampling import Bootstrap, interval, wilson

Array = np.ndarray
METRICS = (
    "auc", "average_precision", "prevalence", "accuracy", "sensitivity", "specificity", "ppv", "npv", "f1", "brier",
    "calibration_intercept", "calibration_slope", "calibration_in_the_large",
)  # fmt: skip
REFITTED = ("auc", "average_precision", "brier", "calibration_intercept", "calibration_slope")
EXTREME = 1e-12  # probabilities are kept this far from 0 and 1 to take their logit


def resampled_metrics(truth: Array, probability: Array, answer: Array, sample: Bootstrap) -> dict[str, Array]:
    """Each metric in each resample, for a yes/no truth. Undefined values are NaN."""
    order = np.argsort(-probability, kind="stable")
    y, p = truth[order].astype(np.float64), probability[order].astype(np.float64)
    patient = sample.patient[order]
    auc, average_precision, brier, *cells = _ranked(y, p, answer[order].astype(np.int64), patient, sample.draws).T
    calibration = _calibration(y, logit(p.clip(EXTREME, 1 - EXTREME)), patient, sample.draws, True).T
    tn, fp, fn, tp = cells
    n = tn + fp + fn + tp
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = ((tp + fn) / n, (tp + tn) / n, tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn))
        values = (auc, average_precision, *shares, 2 * tp / (2 * tp + fp + fn), brier, *calibration)
    return dict(zip(METRICS, values, strict=True))


def refitted_metrics(truth: Array, log_odds: Array, weightings: list[Array], calibration: list[bool]) -> list[Array]:
    """REFITTED (columns) for each resample (rows), where each has log odds of its own: once under each weighting."""
    y, order, p = truth.astype(np.float64), np.argsort(-log_odds), expit(log_odds)
    pairs = zip(weightings, calibration, strict=False)
    return [_refitted(y, log_odds, p, order, weights.astype(np.uint8), wanted) for weights, wanted in pairs]


def resampled_auc(truth: Array, score: Array, sample: Bootstrap) -> Array:
    return _ranking(truth, score, sample)[:, 0]


def ranking_scores(truth: Array, score: Array) -> tuple[float, float]:
    """AUC and average precision."""
    once = Bootstrap(np.zeros(len(truth), np.int64), np.ones((1, 1), np.uint8))
    auc, average_precision = _ranking(truth, score, once)[0, :2]
    return float(auc), float(average_precision)


def mean_ranking_scores(codes: Array, probability: Array) -> tuple[float, float]:
    """Of two classes, the second one's; of more, the mean of each against the rest."""
    classes = range(probability.shape[1]) if probability.shape[1] > 2 else [1]
    auc, average_precision = mean_over_classes(
        [np.array(ranking_scores(codes == k, probability[:, k])) for k in classes]
    )
    return float(auc), float(average_precision)


def class_names(label: str, classes: list[str] | tuple[str, ...]) -> dict[int, str]:
    """The classes that are reported, and their names in a table."""
    return {1: label} if len(classes) == 2 else {code: f"{label}={name}" for code, name in enumerate(classes)}


def metric_table(
    label: str, names: dict[int, str], codes: Array, probability: Array, answer: Array, sample: Bootstrap
) -> pd.DataFrame:
    """Rows of `label, metric, estimate, low, high, n`: each class against the rest, and first their average."""
    rows, parts, fewest = [], [], len(codes)
    for code, name in names.items():
        truth, called = codes == code, answer == code
        parts.append(resampled_metrics(truth, probability[:, code], called, sample))
        patients = _patients_behind(truth, called, sample.patient)
        fewest = min(fewest, patients["auc"] or fewest)
        rows += [(name, metric, *_interval(values, patients.get(metric))) for metric, values in parts[-1].items()]
    if len(names) > 1:
        average = {metric: mean_over_classes([part[metric] for part in parts]) for metric in METRICS}
        average["accuracy"] = resampled_share(answer == codes, sample)
        behind = dict.fromkeys(patients, fewest) | {"accuracy": sample.draws.shape[1]}
        rows[:0] = [(label, metric, *_interval(values, behind.get(metric))) for metric, values in average.items()]
    return pd.DataFrame(rows, columns=["label", "metric", "estimate", "low", "high"]).assign(n=len(codes))


def mean_over_classes(values: list[Array]) -> Array:
    """In each resample, over the classes for which the metric is defined."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)


def resampled_share(hit: Array, sample: Bootstrap, among: Array | None = None) -> Array:
    among = np.ones(len(hit), bool) if among is None else among
    totals = np.stack([np.bincount(sample.patient, hit & among), np.bincount(sample.patient, among)], axis=1)
    hits, counts = np.array([draws @ totals for draws in sample.draws]).T
    with np.errstate(invalid="ignore"):
        return hits / counts


def share_interval(hit: Array, sample: Bootstrap, among: Array | None = None) -> tuple[float, float, float]:
    patients = len(np.unique(sample.patient if among is None else sample.patient[among]))
    return _interval(resampled_share(hit, sample, among), patients)


def _patients_behind(truth: Array, called: Array, patient: Array) -> dict[str, int]:
    masks = {"sensitivity": truth, "specificity": ~truth, "ppv": called, "npv": ~called, "f1": truth | called}
    counts = {metric: len(np.unique(patient[mask])) for metric, mask in masks.items()}
    rarer = min(counts["sensitivity"], counts["specificity"])
    return (
        counts
        | {"auc": rarer, "average_precision": rarer}
        | dict.fromkeys(("accuracy", "prevalence"), patient.max() + 1)
    )


def _interval(values: Array, patients: int | None) -> tuple[float, float, float]:
    """Resampling a perfect score gives only perfect scores, so there the interval is Wilson's."""
    estimate, low, high = interval(values)
    if patients and round(estimate, 12) in (0, 1):
        return round(estimate), *wilson(round(estimate), patients)
    return estimate, low, high


def _ranking(truth: Array, score: Array, sample: Bootstrap) -> Array:
    order = np.argsort(-score, kind="stable")
    y, p = truth[order].astype(np.float64), score[order].astype(np.float64)
    return _ranked(y, p, np.zeros(len(y), np.int64), sample.patient[order], sample.draws)


@kernel()
def _refitted(truth: Array, log_odds: Array, risk: Array, orders: Array, weights: Array, calibration: bool) -> Array:
    out, n = np.full((len(weights), 5), np.nan), len(truth)
    y, x, p, row, answer = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.int64), np.zeros(n, np.int64)
    for b in range(len(weights)):
        m = 0
        for i in orders[b]:
            if weights[b, i]:
                y[m], x[m], p[m], row[m] = truth[i], log_odds[b, i], risk[b, i], i
                m += 1
        if m and x[0] == x[0]:
            ranked = _ranked(y[:m], p[:m], answer[:m], row[:m], weights[b : b + 1])
            out[b, 0], out[b, 1], out[b, 2] = ranked[0, 0], ranked[0, 1], ranked[0, 2]
            if calibration:
                line = _calibration(y[:m], x[:m], row[:m], weights[b : b + 1], False)
                out[b, 3], out[b, 4] = line[0, 0], line[0, 1]
    return out


@kernel()
def _ranked(y: Array, p: Array, answer: Array, patient: Array, draws: Array) -> Array:
    """AUC, average precision, Brier score and the confusion table, from rows in falling order of `p`."""
    out = np.zeros((len(draws), 7))
    for b in range(len(draws)):
        positives = negatives = tied_positives = tied_negatives = area = precision = squares = 0.0
        for i in range(len(y)):
            weight = draws[b, patient[i]]
            tied_positives, tied_negatives = tied_positives + weight * y[i], tied_negatives + weight * (1 - y[i])
            squares += weight * (p[i] - y[i]) ** 2
            out[b, 3 + 2 * int(y[i]) + answer[i]] += weight
            if i + 1 == len(y) or p[i + 1] != p[i]:
                area += tied_negatives * (positives + tied_positives / 2)
                positives, negatives = positives + tied_positives, negatives + tied_negatives
                if tied_positives:
                    precision += tied_positives * positives / (positives + negatives)
                tied_positives = tied_negatives = 0.0
        both = positives > 0 and negatives > 0
        out[b, 0] = area / (positives * negatives) if both else np.nan
        out[b, 1] = precision / positives if both else np.nan
        out[b, 2] = squares / (positives + negatives) if positives + negatives else np.nan
    return out


@kernel()
def _calibration(y: Array, x: Array, patient: Array, draws: Array, in_the_large: bool) -> Array:
    """The intercept and slope of y on x fitted together, as rms::val.prob does; then the intercept at slope 1."""
    out, weight = np.full((len(draws), 3), np.nan), np.empty(len(y))
    for b in range(len(draws)):
        low, high = np.full(2, np.inf), np.full(2, -np.inf)
        for i in range(len(y)):
            weight[i], side = draws[b, patient[i]], int(y[i])
            if weight[i]:
                low[side], high[side] = min(low[side], x[i]), max(high[side], x[i])
        if low[0] < high[1] and low[1] < high[0]:  # otherwise the classes are separated, and the slope infinite
            start = (out[0, 0], out[0, 1]) if out[0, 0] == out[0, 0] else (0.0, 1.0)
            out[b, 0], out[b, 1] = _newton(y, x, weight, start[0], start[1], True)
            if out[b, 0] != out[b, 0]:  # from too far off
                out[b, 0], out[b, 1] = _newton(y, x, weight, 0.0, 0.0, True)
        if in_the_large and max(low[0], low[1]) < np.inf:
            out[b, 2] = _newton(y, x, weight, out[0, 2] if out[0, 2] == out[0, 2] else 0.0, 1.0, False)[0]
    return out


@kernel(error_model="numpy")
def _newton(y: Array, x: Array, weight: Array, a: float, b: float, with_slope: bool) -> tuple[float, float]:
    step_a = step_b = 0.0
    for _ in range(200):
        ga = gb = haa = hab = hbb = 0.0
        for i in range(len(y)):
            if weight[i]:
                p = 1 / (1 + np.exp(-a - b * x[i]))
                error, curve = weight[i] * (y[i] - p), weight[i] * p * (1 - p)
                ga, gb = ga + error, gb + error * x[i]
                haa, hab, hbb = haa + curve, hab + curve * x[i], hbb + curve * x[i] ** 2
        determinant = haa * hbb - hab**2
        step_a = (hbb * ga - hab * gb) / determinant if with_slope else ga / haa
        step_b = (haa * gb - hab * ga) / determinant if with_slope else 0.0
        size = max(abs(step_a) / (1 + abs(a) / 2), abs(step_b) / (0.3 + abs(b) / 2))
        a, b = a + step_a / max(1.0, size), b + step_b / max(1.0, size)  # long steps overshoot
        if size < 1e-4:
            return a, b
    return np.nan, np.nan
