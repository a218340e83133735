"""The calibration line: a logistic regression of the truth on the model's log odds."""

import numpy as np
from scipy.special import expit, logit, stdtrit

from nlp_toolkit.kernels import kernel
from nlp_toolkit.stats.intervals import Interval, effective_patients, rarer_patients
from nlp_toolkit.stats.resampling import TAIL

Array = np.ndarray
EXTREME = 1e-12  # probabilities are kept this far from 0 and 1 to take their logit
TRACE = 0.025  # the weight left to a patient without whom the slope might be infinite
MOST_STEPS = 200
TOLERANCE = 1e-4  # of a step; Newton's method leaves an error of about its square


def log_odds_of(probability: Array) -> Array:
    return logit(probability.astype(np.float64).clip(EXTREME, 1 - EXTREME))


def calibration_intervals(truth: Array, log_odds: Array, patient: Array, estimates: Array) -> list[Interval]:
    """For the `estimates` of the intercept, the slope and calibration in the large.

    One confident error moves the line far, and a small sample has one or none by luck. So each interval spans four
    cluster-robust Wald intervals: of the data as they are; all but without the patient whom the line fits worst; with
    an unseen positive patient who scores like the median negative; and with the reverse.
    """
    if np.isnan(estimates).all():
        return [Interval(np.nan, np.nan, np.nan)] * 3
    y = truth.astype(np.float64)
    weight = np.ones(len(y))
    patients = rarer_patients(truth, patient)
    limits = [_wald_limits(y, log_odds, weight, patient, patients)]
    intercept, slope, _ = estimates
    if not np.isnan(slope):
        log_loss = np.logaddexp(0, (1 - 2 * y) * (intercept + slope * log_odds))
        is_worst = patient == np.bincount(patient, log_loss).argmax()
        limits.append(_wald_limits(y, log_odds, np.where(is_worst, TRACE, weight), patient, patients))
    for outcome in (0, 1):
        own = patient[y == outcome]
        reports_each = len(own) / effective_patients(own)
        limits.append(
            _wald_limits(
                np.append(y, outcome),
                np.append(log_odds, np.median(log_odds[y != outcome])),
                np.append(weight, reports_each),
                np.append(patient, patient.max() + 1),
                patients,
            )
        )
    lows = np.fmin.reduce(limits, axis=(0, 1))
    highs = np.fmax.reduce(limits, axis=(0, 1))
    return [
        Interval(float(estimate), float(np.minimum(low, estimate)), float(np.maximum(high, estimate)))
        for estimate, low, high in zip(estimates, lows, highs, strict=True)
    ]


def _wald_limits(y: Array, log_odds: Array, weight: Array, patient: Array, patients: float) -> Array:
    """The low and high limits (rows) of the intercept, the slope and calibration in the large (columns)."""
    estimates = calibration_lines(y, log_odds, np.arange(len(y)), weight[None], True)[0]
    intercept, slope, in_the_large = estimates
    constant = np.ones(len(y))
    line_errors = _robust_errors(np.c_[constant, log_odds], y, expit(intercept + slope * log_odds), weight, patient)
    level_error = _robust_errors(np.c_[constant], y, expit(in_the_large + log_odds), weight, patient)
    margins = stdtrit(patients, 1 - TAIL) * np.r_[line_errors, level_error]
    return np.array([estimates - margins, estimates + margins])


def _robust_errors(terms: Array, y: Array, fitted: Array, weight: Array, patient: Array) -> Array:
    """Jackknife standard errors of a logistic regression: leaving out each patient, by one step of Newton's method."""
    if np.isnan(fitted).any():
        return np.full(terms.shape[1], np.nan)
    residual = weight * (y - fitted)
    variance = weight * fitted * (1 - fitted)
    scores = np.array([np.bincount(patient, term * residual) for term in terms.T]).T
    information = np.array([[np.bincount(patient, one * other * variance) for one in terms.T] for other in terms.T]).T
    without_patient = information.sum(axis=0) - information
    steps = np.linalg.pinv(without_patient, hermitian=True) @ scores[:, :, None]
    return np.sqrt((steps**2).sum(axis=(0, 2)))


@kernel()
def calibration_lines(y: Array, log_odds: Array, patient: Array, draws: Array, in_the_large: bool) -> Array:
    """In each resample, the intercept and slope fitted together, as by rms::val.prob; then the intercept at slope 1."""
    lines = np.full((len(draws), 3), np.nan)
    weight = np.empty(len(y))
    for resample in range(len(draws)):
        lowest = np.full(2, np.inf)  # the log odds of the negatives, and of the positives
        highest = np.full(2, -np.inf)
        for row in range(len(y)):
            weight[row] = draws[resample, patient[row]]
            if weight[row]:
                outcome = int(y[row])
                lowest[outcome] = min(lowest[outcome], log_odds[row])
                highest[outcome] = max(highest[outcome], log_odds[row])

        # The first resample's line, where there is one, is a close start for the others.
        classes_overlap = lowest[0] < highest[1] and lowest[1] < highest[0]  # otherwise the slope is infinite
        if classes_overlap:
            if np.isnan(lines[0, 0]):
                intercept, slope = _newton(y, log_odds, weight, 0.0, 1.0, True)
            else:
                intercept, slope = _newton(y, log_odds, weight, lines[0, 0], lines[0, 1], True)
            if np.isnan(intercept):  # the start was too far off
                intercept, slope = _newton(y, log_odds, weight, 0.0, 0.0, True)
            lines[resample, 0] = intercept
            lines[resample, 1] = slope
        has_both_outcomes = lowest.max() < np.inf
        if in_the_large and has_both_outcomes:
            start = 0.0 if np.isnan(lines[0, 2]) else lines[0, 2]
            lines[resample, 2] = _newton(y, log_odds, weight, start, 1.0, False)[0]
    return lines


@kernel(error_model="numpy")
def _newton(y: Array, x: Array, weight: Array, intercept: float, slope: float, fit_slope: bool) -> tuple[float, float]:
    """The likeliest intercept and slope from this start, or NaN."""
    for _ in range(MOST_STEPS):
        residuals = residuals_x = 0.0  # the gradient
        curvature = curvature_x = curvature_xx = 0.0  # the information matrix
        for row in range(len(y)):
            if weight[row]:
                fitted = 1 / (1 + np.exp(-intercept - slope * x[row]))
                residual = weight[row] * (y[row] - fitted)
                variance = weight[row] * fitted * (1 - fitted)
                residuals += residual
                residuals_x += residual * x[row]
                curvature += variance
                curvature_x += variance * x[row]
                curvature_xx += variance * x[row] ** 2
        if fit_slope:
            determinant = curvature * curvature_xx - curvature_x**2
            intercept_step = (curvature_xx * residuals - curvature_x * residuals_x) / determinant
            slope_step = (curvature * residuals_x - curvature_x * residuals) / determinant
        else:
            intercept_step = residuals / curvature
            slope_step = 0.0

        # Long steps overshoot, so each is cut to a length that grows with its coefficient.
        length = max(abs(intercept_step) / (1 + abs(intercept) / 2), abs(slope_step) / (0.3 + abs(slope) / 2))
        intercept += intercept_step / max(1.0, length)
        slope += slope_step / max(1.0, length)
        if length < TOLERANCE:
            return intercept, slope
    return np.nan, np.nan
