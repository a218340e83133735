"""Prediction-powered inference (Angelopoulos et al. 2023), with power tuning and with patients as clusters."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from nlp_toolkit.arrays import Bools, Floats, Ints
from nlp_toolkit.errors import InputError
from nlp_toolkit.stats.resampling import TAIL, wilson

UNSEEN_ERRORS = 0.5  # added to the squared residuals: a small sample with no error does not show a perfect model
NO_VARIANCE = 1e-18  # under this, the probabilities differ by rounding alone


class Prevalence(NamedTuple):
    estimate: float
    low: float
    high: float


def estimate_prevalence(probability: Any, y: Any, groups: Any = None) -> Prevalence:
    """The share of positives among all reports, from a model's probabilities and some labels.

    The labelled reports must be a random sample, and their probabilities must come from fits that never saw them.
    A poor model then costs precision, but does not bias the estimate.

    Parameters
    ----------
    probability : array-like
        The model's probability of the positive class, for every report.
    y : array-like
        Each report's label: 0, 1, or missing where it is unlabelled.
    groups : array-like, optional
        Each report's patient. By default, every report is of another patient.

    Returns
    -------
    Prevalence
        The `estimate`, and the `low` and `high` limits of its 95% interval.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> probability = [0.9, 0.1, 0.1, 0.1] * 100
    >>> y = [1, 0, 0, 0] * 10 + [None] * 360
    >>> found = nt.estimate_prevalence(probability, y)
    >>> round(found.estimate, 2), found.low < 0.25 < found.high
    (0.25, True)
    """
    probability, y, patient = _checked(probability, y, groups)
    labelled = ~np.isnan(y)
    labelled_patients = len(np.unique(patient[labelled]))
    if labelled_patients < 2:
        raise InputError("An estimate needs labels for two patients or more. Label a random sample.")

    def influence(values: Floats, among: Bools) -> Floats:
        """Each patient's part in the error of a mean."""
        return np.bincount(patient[among], values[among] - values[among].mean(), patient.max() + 1) / among.sum()

    # The labels' mean is corrected by the model's shift from the labelled reports to the others.
    estimate = float(y[labelled].mean())
    errors = influence(y, labelled)
    weight = 0.0
    if len(np.unique(patient[~labelled])) >= 2:
        shift = probability[~labelled].mean() - probability[labelled].mean()
        shift_errors = influence(probability, ~labelled) - influence(probability, labelled)
        shift_variance = shift_errors @ shift_errors
        if shift_variance > NO_VARIANCE:
            weight = float(np.clip(-errors @ shift_errors / shift_variance, 0, 1))  # which leaves the least variance
        estimate += float(weight * shift)
        errors = errors + weight * shift_errors
    if np.ptp(y[labelled]) == 0:
        return Prevalence(estimate, *wilson(estimate, labelled_patients))

    fitted = 2 if weight else 1  # the mean, and the weight
    freedom = max(labelled_patients - fitted, 1)
    one_label = 1 / labelled.sum()
    variance = errors @ errors * labelled_patients / freedom + UNSEEN_ERRORS * (weight * one_label) ** 2
    centre = np.clip(estimate, one_label / 2, 1 - one_label / 2)
    margin = stdtrit(freedom, 1 - TAIL) * np.sqrt(variance) / (centre * (1 - centre))
    low = float(expit(logit(centre) - margin))
    high = float(expit(logit(centre) + margin))
    estimate = float(np.clip(estimate, 0, 1))
    return Prevalence(estimate, min(low, estimate), max(high, estimate))


def _checked(probability: Any, y: Any, groups: Any) -> tuple[Floats, Floats, Ints]:
    """The probabilities, the labels and each report's patient, as arrays."""
    probability = _as_numbers(probability)
    y = _as_numbers(y)
    patient = np.arange(len(y)) if groups is None else pd.factorize(pd.Series(groups))[0]
    if not len(probability) == len(y) == len(patient) or (patient < 0).any():
        raise InputError("probability, y and groups must have the same length, and every report needs its group.")
    if not ((probability >= 0) & (probability <= 1)).all() or not np.isin(y[~np.isnan(y)], (0, 1)).all():
        raise InputError(
            "probability must be from 0 to 1 with no gaps, and y must be 0, 1 or missing. Leave out empty reports."
        )
    return probability, y, patient


def _as_numbers(values: Any) -> Floats:
    try:
        return pd.to_numeric(pd.Series(values).replace("", None)).to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError):
        raise InputError(
            "probability and y must each be one column of numbers. Use the positive class's column."
        ) from None
