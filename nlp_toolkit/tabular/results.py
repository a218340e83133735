"""The tables of a risk study."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.stats.comparison import (
    Difference,
    benjamini_hochberg,
    mean_difference,
    ranking_difference,
    resampled_difference,
)
from nlp_toolkit.stats.intervals import Interval, effective_patients, rarer_patients
from nlp_toolkit.stats.metrics import REFITTED, metric_intervals, refitted_metrics, resampled_metrics
from nlp_toolkit.stats.resampling import bootstrap, interval
from nlp_toolkit.tabular.cases import RiskData
from nlp_toolkit.tabular.kinds import KINDS, Kind
from nlp_toolkit.tabular.task import RiskModel
from nlp_toolkit.tabular.validation import Validation
from nlp_toolkit.validation.scored import ids_of

BOUNDED = slice(0, 3)  # of REFITTED: AUC, average precision and the Brier score lie between 0 and 1
LINE = slice(3, 5)  # the calibration intercept and slope
CALIBRATED = (0, 1)  # a perfect line
APPARENT_RESAMPLES = 500  # fewer than usual, since nobody should rely on these figures


@dataclass(frozen=True, eq=False)
class Assessed:
    name: str
    split: str
    weak: bool  # trained on model-made outcomes, and tested on people's
    fitted: RiskModel
    kept: RiskModel  # after shrinkage
    shrinkage: float
    threshold: float
    apparent: Floats  # log odds of the training cases
    resampled: Validation | None  # the bootstrap, where there was one
    validation: Validation
    explained: Floats  # some cases, and their SHAP values
    shap: Floats | None

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def estimate(self) -> Floats:
        """The mean over resamples; for calibration, whose small samples give wild values, the median."""
        scores = pd.DataFrame(self.validation.held_out)
        if self.weak:
            return scores.iloc[0].to_numpy()
        return np.r_[scores.mean()[BOUNDED], scores.median()[LINE]]

    @property
    def scores(self) -> Floats:
        """The estimate, and then each resample."""
        held_out = self.validation.held_out
        return held_out if self.weak else np.vstack([self.estimate, held_out])


def metrics(data: RiskData, assessed: list[Assessed], seed: int) -> pd.DataFrame:
    rows = []
    for model in assessed:
        outcomes = data.y[data.tested if model.weak else data.trained]
        cases = len(outcomes)
        for split, scores in _scores_by_split(data, model, seed).items():
            front = (data.outcome.fair.name, model.name, split)
            intervals = _test_intervals(data, model, seed) if model.weak else _percentile_intervals(scores)
            spreads = pd.DataFrame(scores[1:], columns=REFITTED).std()
            rows += [(*front, metric, *intervals[metric], cases, spreads[metric]) for metric in REFITTED]
            rows.append((*front, "prevalence", outcomes.mean(), np.nan, np.nan, cases, np.nan))
            if split == "optimism_corrected":
                rows.append((*front, "shrinkage", model.shrinkage, np.nan, np.nan, cases, np.nan))
    return pd.DataFrame(rows, columns=["label", "model", "split", "metric", "estimate", "low", "high", "n", "sd"])


def _scores_by_split(data: RiskData, model: Assessed, seed: int) -> dict[str, Floats]:
    """Each way that a model was scored: a column for each of REFITTED, with the estimate and then each resample."""
    if model.weak:
        return {model.split: model.scores}
    sample = bootstrap(data.groups, seed, APPARENT_RESAMPLES)
    weights = sample.draws[:, sample.patient]
    (apparent,) = refitted_metrics(data.y[data.trained], np.tile(model.apparent, (len(weights), 1)), [weights], [True])
    splits = {model.split: model.scores, "apparent": apparent}
    if model.kind.optimism_corrected and model.resampled:
        splits["optimism_corrected"] = _optimism_corrected(apparent, model.resampled)
    return splits


def _optimism_corrected(apparent: Floats, resampled: Validation) -> Floats:
    """Optimism is how much better a refitted model does on its own resample than on the original cases."""
    training = resampled.training.copy()
    training[:, LINE] = CALIBRATED  # as a likelihood fit is on its own cases
    optimism = pd.DataFrame(training - resampled.original).mean().to_numpy()
    corrected = apparent - optimism
    corrected[:, LINE] -= np.nan_to_num(apparent[0, LINE] - CALIBRATED)  # Firth's fit is not quite calibrated
    corrected[:, BOUNDED] = corrected[:, BOUNDED].clip(0, 1)
    return corrected


def _percentile_intervals(scores: Floats) -> dict[str, Interval]:
    figures = np.array([interval(values) for values in scores.T])
    figures[BOUNDED] = figures[BOUNDED].clip(0, 1)
    return {metric: Interval(*row) for metric, row in zip(REFITTED, figures, strict=True)}


def _test_intervals(data: RiskData, model: Assessed, seed: int) -> dict[str, Interval]:
    """One fitted model on the cases that people labelled has the intervals of any test set."""
    truth = data.y[data.tested] == 1
    risk = _test_risk(data, model)
    answer = risk >= model.threshold
    sample = bootstrap(data.groups[data.tested], seed)
    return metric_intervals(truth, risk, answer, sample.patient, resampled_metrics(truth, risk, answer, sample))


def predictions(data: RiskData, assessed: list[Assessed]) -> pd.DataFrame:
    """Each case's mean risk over the fits that did not train on its patient."""
    return pd.concat(
        (
            ids_of(data.ids)
            .assign(split=model.split, label=data.outcome.fair.name, model=model.name, truth=data.y.astype(int))
            .assign(probability=model.validation.total / np.maximum(model.validation.times, 1))[
                model.validation.times > 0
            ]
            for model in assessed
        ),
        ignore_index=True,
    )


def comparisons(data: RiskData, assessed: list[Assessed]) -> pd.DataFrame:
    """Each model minus the first, in the resamples that both were scored in."""
    base = assessed[0]
    rows = []
    for model in assessed[1:]:
        shared = min(len(model.scores), len(base.scores))
        if model.weak:
            differences = _test_differences(data, model, base)
        else:
            differences = _refitted_differences(model.scores[1:shared] - base.scores[1:shared])
        for metric, difference in zip(REFITTED[BOUNDED], differences, strict=True):
            resampled = not (model.weak and metric == "brier")
            test = f"paired over {shared - 1:,} resamples" if resampled else "paired by patient"
            rows.append((data.outcome.fair.name, model.name, base.name, metric, test, *difference))
    table = pd.DataFrame(
        rows, columns=["label", "model", "reference", "metric", "test", "difference", "low", "high", "p"]
    )
    return table.assign(p_adjusted=table.groupby("metric")["p"].transform(lambda p: benjamini_hochberg(p.to_numpy())))


def _refitted_differences(differences: Floats) -> list[Difference]:
    """The estimate is the mean over the shared resamples, which may be fewer than one model had."""
    resampled = pd.DataFrame(differences[:, BOUNDED])
    return [resampled_difference(np.r_[values.mean(), values]) for _, values in resampled.items()]


def _test_differences(data: RiskData, model: Assessed, base: Assessed) -> list[Difference]:
    truth = data.y[data.tested] == 1
    patient = np.unique(data.groups[data.tested], return_inverse=True)[1]
    auc, average_precision, _ = (model.scores - base.scores)[:, BOUNDED].T
    return [
        ranking_difference(auc, rarer_patients(truth, patient)),
        ranking_difference(average_precision, effective_patients(patient[truth])),
        mean_difference((_test_risk(data, model) - truth) ** 2, (_test_risk(data, base) - truth) ** 2, patient),
    ]


def _test_risk(data: RiskData, model: Assessed) -> Floats:
    return expit(model.validation.predictions[0, data.tested])


def importance(assessed: list[Assessed], names: list[str], group: Ints) -> pd.DataFrame:
    parts = []
    for model in assessed:
        variable_of_term = group[model.fitted.used]
        chosen = (model.resampled or model.validation).chosen
        table = pd.DataFrame({"model": model.name, "variable": names})
        with warnings.catch_warnings(action="ignore"):  # variables that were not shuffled stay blank
            table["auc_lost"] = np.nanmean(model.validation.importance, axis=0)
            table["auc_lost_sd"] = np.nanstd(model.validation.importance, axis=0, ddof=1)
        table["mean_abs_shap"] = np.nan
        if model.shap is not None:
            shap_of_variables = pd.DataFrame(model.shap.T).groupby(variable_of_term).sum()
            table["mean_abs_shap"] = shap_of_variables.abs().mean(axis=1)
        table["share_chosen"] = chosen.mean(axis=0) if len(chosen) else np.nan
        table["in_model"] = np.isin(np.arange(len(names)), variable_of_term).astype(int)
        parts.append(table.sort_values(["auc_lost", "mean_abs_shap"], ascending=False, kind="stable"))
    return pd.concat(parts, ignore_index=True)
