"""Refit a model in every resample, imputation and selection included, and score it on the patients left out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.stats.metrics import REFITTED, refitted_metrics
from nlp_toolkit.stats.resampling import Bootstrap
from nlp_toolkit.tabular.registry import KINDS
from nlp_toolkit.tabular.task import Cases, RiskModel, filled

Array = np.ndarray
PLOTTED = 30  # resamples whose predictions are kept
# Importance is found in as many resamples as it takes to make so many predictions, within these bounds.
SHUFFLED_PREDICTIONS = 500_000
FEWEST_EXPLAINED = 5
MOST_EXPLAINED = 20
SMALL_TABLE = 50_000  # cells; a logistic fit to fewer is quicker than sending it to another process
# Resamples in one job, which should outlast the cost of starting it.
QUICK_BLOCK = 250
LOGISTIC_BLOCK = 10
SLOW_BLOCK = 2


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
    shuffled = np.zeros(0, int) if shuffled is None else shuffled
    quick = name == "logistic" and not cases.select and cases.x.size < SMALL_TABLE
    step = QUICK_BLOCK if quick else LOGISTIC_BLOCK if name == "logistic" else SLOW_BLOCK
    resamples = range(1, len(sample.draws))
    blocks = [resamples[start : start + step] for start in range(0, len(resamples), step)]

    def run(numbers: range) -> Validation:
        return _validate_block(name, cases, sample, numbers, shuffled)

    parts = run_jobs(run, blocks, f"Validating {name}", jobs, not quick)
    whole = Validation(*map(np.concatenate, zip(*parts, strict=True)))
    return whole._replace(total=whole.total.sum(axis=0), times=whole.times.sum(axis=0))


def auc_lost(model: RiskModel, cases: Cases, shuffled: Array) -> Array:
    """For each variable, the fall in AUC when its values are shuffled among `cases`."""
    random = np.random.default_rng(cases.seed)
    x = cases.x.copy()
    log_odds = [model.log_odds(cases.x)]
    for variable in shuffled:
        terms = np.flatnonzero(cases.group == variable)
        x[:, terms] = random.permutation(cases.x[:, terms])
        log_odds.append(model.log_odds(x) if np.isin(terms, model.used).any() else log_odds[0])
        x[:, terms] = cases.x[:, terms]
    (scores,) = refitted_metrics(cases.y, np.array(log_odds), [np.ones((len(log_odds), len(x)))], [False])
    auc = scores[:, REFITTED.index("auc")]
    lost = np.full(cases.group.max() + 1, np.nan)
    lost[shuffled] = auc[0] - auc[1:]
    return lost


def _validate_block(name: str, cases: Cases, sample: Bootstrap, numbers: range, shuffled: Array) -> Validation:
    """Some consecutive resamples. `total` and `times` have one row, to be added to the other blocks'."""
    gaps = np.flatnonzero(np.isnan(cases.x).any(axis=0))
    variables = cases.group.max() + 1
    explained = 0
    if len(shuffled):
        explained = np.clip(SHUFFLED_PREDICTIONS // (len(shuffled) * len(cases.y)), FEWEST_EXPLAINED, MOST_EXPLAINED)

    weights = sample.draws[numbers.start : numbers.stop][:, sample.patient]
    log_odds = np.full(weights.shape, np.nan)
    chosen = np.zeros((len(numbers), variables), bool)
    importance = []
    for row, number in enumerate(numbers):
        train, medians = replace(cases, weights=weights[row], seed=_seed_of(cases.seed, number)).imputed(gaps)
        if train.y.min() == train.y.max():
            continue
        model = KINDS[name].model.fit(train)
        x = filled(cases.x, medians) if len(gaps) else cases.x
        log_odds[row] = model.log_odds(x)
        chosen[row, cases.group[model.used]] = True
        if number <= explained:
            importance.append(auc_lost(model, replace(cases, x=x, seed=number).where(weights[row] == 0), shuffled))

    left_out = (weights == 0) & ~np.isnan(log_odds)
    if name == "logistic":  # the only model that is corrected for optimism
        weightings = [left_out, weights, np.ones_like(weights)]
        held_out, training, original = refitted_metrics(cases.y, log_odds, weightings, [True, False, True])
    else:
        held_out = training = original = refitted_metrics(cases.y, log_odds, [left_out], [True])[0]
    plotted = np.array(numbers) <= PLOTTED
    return Validation(
        held_out=held_out,
        training=training,
        original=original,
        chosen=chosen,
        predictions=np.where(left_out[plotted], log_odds[plotted], np.nan),
        total=np.where(left_out, expit(log_odds), 0).sum(axis=0, keepdims=True),
        times=left_out.sum(axis=0, keepdims=True),
        importance=np.array(importance).reshape(-1, variables),
    )


def _seed_of(study_seed: int, resample: int) -> int:
    """The multiplier exceeds the most resamples, so studies share no seeds. Every library takes seeds under 2**30."""
    return (study_seed * 100_003 + resample) % 2**30
