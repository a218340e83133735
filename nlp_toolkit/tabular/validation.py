"""Refit a model in every resample, imputation and selection included, and score it on the patients left out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.stats.metrics import refitted_metrics
from nlp_toolkit.stats.resampling import Bootstrap
from nlp_toolkit.tabular.registry import KINDS
from nlp_toolkit.tabular.task import Cases, RiskModel, filled

Array = np.ndarray
PLOTTED = 30  # resamples whose predictions are kept


class Validation(NamedTuple):
    """`held_out`, `training` and `original` have a row per resample and a column for each of metrics.REFITTED."""

    held_out: Array
    training: Array
    original: Array
    chosen: Array  # resample by variable
    predictions: Array  # the first resamples' log odds; NaN for the rows that they trained on
    total: Array  # per row, the sum and the number of its held-out risks
    times: Array
    importance: Array  # resample by variable: the AUC lost by shuffling it; NaN where not tried


def validate(name: str, cases: Cases, sample: Bootstrap, jobs: Workers, shuffled: Array | None = None) -> Validation:
    """A resample with one outcome only fails, and scores NaN. `shuffled` are the variables to find importance for."""
    gaps, variables, optimism = np.flatnonzero(np.isnan(cases.x).any(axis=0)), cases.group.max() + 1, name == "logistic"
    shuffled = np.zeros(0, int) if shuffled is None else shuffled
    explained = int(np.clip(5e5 / max(1, len(shuffled) * len(cases.y)), 5, 20))  # resamples

    def run(numbers: range) -> Validation:
        weights = sample.draws[numbers.start : numbers.stop][:, sample.patient]
        log_odds, chosen, importance = np.full(weights.shape, np.nan), np.zeros((len(numbers), variables), bool), []
        for row, number in enumerate(numbers):
            train, medians = replace(cases, weights=weights[row], seed=(cases.seed * 100_003 + number) % 2**30).imputed(
                gaps
            )
            if train.y.min() < train.y.max():
                model, x = KINDS[name].model.fit(train), filled(cases.x, medians) if len(gaps) else cases.x
                log_odds[row], chosen[row, cases.group[model.used]] = model.log_odds(x), True
                if number <= explained and len(shuffled):
                    importance.append(
                        auc_lost(model, replace(cases, x=x, seed=number).where(weights[row] == 0), shuffled)
                    )
        left_out, plotted = (weights == 0) & ~np.isnan(log_odds), max(0, PLOTTED + 1 - numbers.start)
        scores = refitted_metrics(
            cases.y, log_odds, [left_out, weights, np.ones_like(weights)][: 3 if optimism else 1], [True, False, True]
        )
        return Validation(
            scores[0], scores[optimism], scores[-1], chosen, np.where(left_out[:plotted], log_odds[:plotted], np.nan),
            np.where(left_out, expit(log_odds), 0).sum(axis=0, keepdims=True),
            left_out.sum(axis=0, keepdims=True), np.array(importance).reshape(-1, variables),
        )  # fmt: skip

    quick = name == "logistic" and not cases.select and cases.x.size < 50_000
    step, count = 250 if quick else 10 if name == "logistic" else 2, len(sample.draws)
    blocks = [range(start, min(start + step, count)) for start in range(1, count, step)]
    whole = Validation(
        *map(np.concatenate, zip(*run_jobs(run, blocks, f"Validating {name}", jobs, not quick), strict=True))
    )
    return whole._replace(total=whole.total.sum(axis=0), times=whole.times.sum(axis=0))


def auc_lost(model: RiskModel, cases: Cases, shuffled: Array) -> Array:
    """For each variable, the fall in AUC when its values are shuffled among `cases`."""
    random, lost = np.random.default_rng(cases.seed), np.full(cases.group.max() + 1, np.nan)
    x, scores = cases.x.copy(), [model.log_odds(cases.x)]
    for variable in shuffled:
        terms = np.flatnonzero(cases.group == variable)
        x[:, terms] = random.permutation(cases.x[:, terms])
        scores.append(model.log_odds(x) if np.isin(terms, model.used).any() else scores[0])
        x[:, terms] = cases.x[:, terms]
    auc = refitted_metrics(cases.y, np.array(scores), [np.ones((len(scores), len(x)))], [False])[0][:, 0]
    lost[shuffled] = auc[0] - auc[1:]
    return lost
