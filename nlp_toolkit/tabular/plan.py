"""Fit one risk model, and validate it by the study's design."""

from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np
from scipy.special import expit

from nlp_toolkit.models.calibration import best_threshold
from nlp_toolkit.models.task import at_most
from nlp_toolkit.parallel import Workers
from nlp_toolkit.stats import resampling
from nlp_toolkit.stats.metrics import REFITTED, refitted_metrics
from nlp_toolkit.tabular.cases import RiskData
from nlp_toolkit.tabular.models.forest import Forest
from nlp_toolkit.tabular.models.logistic import LogisticRisk
from nlp_toolkit.tabular.registry import KINDS
from nlp_toolkit.tabular.results import Assessed
from nlp_toolkit.tabular.task import Cases, RiskModel
from nlp_toolkit.tabular.validation import Validation, auc_lost, validate

MOST_SHUFFLED, EXPLAINED_CASES = 40, 200


@dataclass(frozen=True, eq=False)
class Plan:
    data: RiskData
    cases: Cases  # those that train, with their gaps
    complete: Cases
    x: np.ndarray  # every case, imputed
    bootstrap: int | None
    splits: int | None
    jobs: Workers

    def assess(self, name: str) -> Assessed:
        cases, weak = self.cases, bool(self.data.tested.any())
        fitted = KINDS[name].model.fit(self.complete)
        explained = self.complete.x[at_most(np.arange(len(cases.y)), EXPLAINED_CASES, cases.seed)]
        if isinstance(fitted, Forest) and not find_spec("shap"):
            shap, weight = None, fitted.importance
        else:
            shap = fitted.shap(explained)
            weight = abs(shap).mean(axis=0)
        weight = np.bincount(cases.group[fitted.used], weight, cases.group.max() + 1)
        shuffled = np.argsort(-weight, kind="stable")[:MOST_SHUFFLED]

        resampled, kept, factor = None, fitted, np.nan
        if name == "logistic" or not weak and not self.splits:
            sample = resampling.bootstrap(cases.patients, cases.seed, self.bootstrap or KINDS[name].resamples)
            resampled = validate(name, cases, sample, self.jobs, None if weak or self.splits else shuffled)
        if isinstance(fitted, LogisticRisk) and resampled:
            slopes = resampled.original[:, REFITTED.index("calibration_slope")]
            factor = float(np.clip(np.nanmean(slopes), 0, 1)) if np.isfinite(slopes).any() else 1.0
            kept = fitted.shrunk(factor, self.complete)
        if weak:
            split, validation = "test", self._on_people(kept, shuffled)
        elif self.splits:
            sample = resampling.random_splits(cases.patients, cases.y, cases.seed, self.splits)
            split, validation = "test", validate(name, cases, sample, self.jobs, shuffled)
        else:
            assert resampled
            split, validation = "out_of_bootstrap", resampled
        held = validation.predictions[~np.isnan(validation.predictions)]
        threshold = best_threshold(
            expit(kept.log_odds(self.complete.x) if weak or name == "logistic" or not len(held) else held)
        )
        return Assessed(
            name,
            split,
            weak,
            fitted,
            kept,
            factor,
            threshold,
            fitted.log_odds(self.complete.x),
            resampled,
            validation,
            explained,
            shap,
        )

    def _on_people(self, model: RiskModel, shuffled: np.ndarray) -> Validation:
        """One fit, scored in resamples of the patients whom people labelled. Resample 0 is those as they are."""
        data, tested = self.data, self.data.tested
        test = replace(self.cases, x=self.x[tested], y=data.y[tested])
        sample, log_odds = resampling.bootstrap(data.groups[tested], test.seed), model.log_odds(test.x)
        (scores,) = refitted_metrics(
            test.y, np.tile(log_odds, (len(sample.draws), 1)), [sample.draws[:, sample.patient]], [True]
        )
        predictions = np.full((1, len(tested)), np.nan)
        predictions[0, tested] = log_odds
        lost = np.array([auc_lost(model, replace(test, seed=seed), shuffled) for seed in range(5)])
        return Validation(
            scores,
            scores,
            scores,
            np.zeros((0, 0)),
            predictions,
            np.nan_to_num(expit(predictions[0])),
            tested.astype(int),
            lost,
        )
