"""Prediction-powered inference (Angelopoulos et al. 2023), with power tuning and with patients as clusters."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from nlp_toolkit.errors import InputError
from nlp_toolkit.stats.resampling import wilson

Array = np.ndarray
UNSEEN_ERRORS = 0.5  # added to the squared residuals: a small sample with no error does not show a perfect model


class Prevalence(NamedTuple):
    estimate: float
    low: float
    high: float


def estimate_prevalence(probability: Any, y: Any, groups: Any = None) -> Prevalence:
    """The share of positives, with a 95% interval. `y` is 0, 1, or missing where unlabelled; `groups` are patients.

    The labelled reports must be a random sample, and their probabilities must come from fits that never saw them.
    """
    try:
        f, y = (
            pd.to_numeric(pd.Series(values).replace("", None)).to_numpy(float, na_value=np.nan)
            for values in (probability, y)
        )
    except (ValueError, TypeError):
        raise InputError(
            "probability and y must each be one column of numbers. Use the positive class's column."
        ) from None
    patient = np.arange(len(f)) if groups is None else pd.factorize(pd.Series(groups))[0]
    if not len(f) == len(y) == len(patient) or (patient < 0).any():
        raise InputError("probability, y and groups must have the same length, and every report needs its group.")
    known = ~np.isnan(y)
    if not ((f >= 0) & (f <= 1)).all() or not np.isin(y[known], (0, 1)).all():
        raise InputError(
            "probability must be from 0 to 1 with no gaps, and y must be 0, 1 or missing. Leave out empty reports."
        )
    if (sampled := len(np.unique(patient[known]))) < 2:
        raise InputError("An estimate needs labels for two patients or more. Label a random sample.")

    def influence(values: Array, among: Array) -> Array:
        """Each patient's part in the error of a mean."""
        return np.bincount(patient[among], values[among] - values[among].mean(), patient.max() + 1) / among.sum()

    labels, estimate, weight, shift = influence(y, known), y[known].mean(), 0.0, np.zeros(1)
    if len(np.unique(patient[~known])) >= 2:
        shift = influence(f, ~known) - influence(f, known)
        weight = float(np.clip(-labels @ shift / (shift @ shift), 0, 1)) if shift @ shift > 1e-18 else 0.0
        estimate += weight * (f[~known].mean() - f[known].mean())
    if np.ptp(y[known]) == 0:
        return Prevalence(float(estimate), *wilson(float(estimate), sampled))
    freedom = max(sampled - 1 - (weight > 0), 1)
    variance = ((labels + weight * shift) ** 2).sum() * sampled / freedom + UNSEEN_ERRORS * (weight / known.sum()) ** 2
    centre = np.clip(estimate, 0.5 / known.sum(), 1 - 0.5 / known.sum())
    margin = stdtrit(freedom, 0.975) * np.sqrt(variance) / (centre * (1 - centre))
    estimate, (low, high) = float(np.clip(estimate, 0, 1)), expit(logit(centre) + np.array([-margin, margin]))
    return Prevalence(estimate, min(float(low), estimate), max(float(high), estimate))
