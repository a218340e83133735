"""The compiled loops that score every resample in one pass over the sorted reports."""

import numpy as np

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.kernels import kernel
from nlp_toolkit.stats.calibration import calibration_lines


@kernel()
def score_resamples(y: Floats, probability: Floats, answer: Ints, patient: Ints, draws: Ints) -> Floats:
    """A row for each resample: AUC, average precision, Brier score, and the counts TN, FP, FN and TP.

    The reports come in falling order of probability.
    """
    scores = np.zeros((len(draws), 7))
    for resample in range(len(draws)):
        positives = negatives = 0.0  # above the present probability
        tied_positives = tied_negatives = 0.0  # at it
        ordered_pairs = precisions = squared_errors = 0.0
        for row in range(len(y)):
            weight = draws[resample, patient[row]]
            tied_positives += weight * y[row]
            tied_negatives += weight * (1 - y[row])
            squared_errors += weight * (probability[row] - y[row]) ** 2
            cell = 2 * int(y[row]) + answer[row]
            scores[resample, 3 + cell] += weight
            last_of_tie = row + 1 == len(y) or probability[row + 1] != probability[row]
            if last_of_tie:
                ordered_pairs += tied_negatives * (positives + tied_positives / 2)
                positives += tied_positives
                negatives += tied_negatives
                if tied_positives:
                    precisions += tied_positives * positives / (positives + negatives)
                tied_positives = tied_negatives = 0.0
        reports = positives + negatives
        has_both_outcomes = positives > 0 and negatives > 0
        scores[resample, 0] = ordered_pairs / (positives * negatives) if has_both_outcomes else np.nan
        scores[resample, 1] = precisions / positives if has_both_outcomes else np.nan
        scores[resample, 2] = squared_errors / reports if reports else np.nan
    return scores


@kernel()
def score_refits(
    truth: Floats, log_odds: Floats, risk: Floats, orders: Ints, weights: Ints, calibration: bool
) -> Floats:
    """A row for each fit: AUC, average precision, Brier score, and the calibration intercept and slope.

    `log_odds`, `risk` and `weights` have a row for each fit, and `orders` lists its cases by falling risk.
    """
    scores = np.full((len(weights), 5), np.nan)
    no_answers = np.zeros(len(truth), np.int64)
    # A fit's weighted cases, in its order.
    cases = np.empty(len(truth), np.int64)
    y = np.empty(len(truth))
    fit_risk = np.empty(len(truth))
    fit_log_odds = np.empty(len(truth))
    for fit in range(len(weights)):
        count = 0
        for case in orders[fit]:
            if weights[fit, case]:
                cases[count] = case
                y[count] = truth[case]
                fit_risk[count] = risk[fit, case]
                fit_log_odds[count] = log_odds[fit, case]
                count += 1
        if count == 0 or np.isnan(fit_log_odds[0]):
            continue
        fit_weights = weights[fit : fit + 1]
        ranked = score_resamples(y[:count], fit_risk[:count], no_answers, cases[:count], fit_weights)
        for column in range(3):
            scores[fit, column] = ranked[0, column]
        if calibration:
            line = calibration_lines(y[:count], fit_log_odds[:count], cases[:count], fit_weights, False)
            scores[fit, 3] = line[0, 0]
            scores[fit, 4] = line[0, 1]
    return scores
