"""The tables of a risk study."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nlp_toolkit.report.scored import ids_of
from nlp_toolkit.stats.comparison import benjamini_hochberg, resampled_difference
from nlp_toolkit.stats.metrics import REFITTED, refitted_metrics
from nlp_toolkit.stats.resampling import bootstrap, interval
from nlp_toolkit.studies.risk_data import RiskData
from nlp_toolkit.tabular.task import RiskModel
from nlp_toolkit.tabular.validation import Validation

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Assessed:
    name: str
    split: str
    weak: bool  # trained on model-made outcomes, and tested on people's
    fitted: RiskModel
    kept: RiskModel  # after shrinkage
    shrinkage: float
    threshold: float
    apparent: Array  # log odds of the training cases
    resampled: Validation | None  # the bootstrap, where there was one
    validation: Validation
    explained: Array  # some cases, and their SHAP values
    shap: Array | None

    @property
    def estimate(self) -> Array:
        """The mean over resamples; for calibration, whose small samples give wild values, the median."""
        scores = pd.DataFrame(self.validation.held_out)
        return scores.iloc[0].to_numpy() if self.weak else np.r_[scores.mean()[:3], scores.median()[3:]]

    @property
    def scores(self) -> Array:
        """The estimate, and then each resample."""
        return np.vstack([self.estimate, self.validation.held_out[int(self.weak) :]])


def metrics(data: RiskData, assessed: list[Assessed], seed: int) -> pd.DataFrame:
    rows, y = [], data.y[data.trained]
    for one in assessed:
        splits, scored = {one.split: one.scores}, data.y[data.tested] if one.weak else y
        if not one.weak:
            sample = bootstrap(data.groups, seed, 500)
            weights = sample.draws[:, sample.patient]
            (splits["apparent"],) = refitted_metrics(y, np.tile(one.apparent, (len(weights), 1)), [weights], [True])
        if one.name == "logistic" and one.resampled and not one.weak:
            training = one.resampled.training.copy()
            training[:, 3:] = [0, 1]  # a likelihood fit is calibrated on its own cases
            optimism = pd.DataFrame(training - one.resampled.original).mean().to_numpy()
            own = np.r_[0, 0, 0, np.nan_to_num(splits["apparent"][0, 3:] - [0, 1])]
            splits["optimism_corrected"] = splits["apparent"] - optimism - own
            splits["optimism_corrected"][:, :3] = splits["optimism_corrected"][:, :3].clip(0, 1)
        for split, scores in splits.items():
            front = (data.outcome.fair.name, one.name, split)
            for metric, values in zip(REFITTED, scores.T, strict=True):
                figures = np.clip(interval(values), *((-np.inf, np.inf) if "calibration" in metric else (0, 1)))
                rows.append((*front, metric, *figures, len(scored), pd.Series(values[1:]).std()))
            rows.append((*front, "prevalence", scored.mean(), np.nan, np.nan, len(scored), np.nan))
            if split == "optimism_corrected":
                rows.append((*front, "shrinkage", one.shrinkage, np.nan, np.nan, len(scored), np.nan))
    return pd.DataFrame(rows, columns=["label", "model", "split", "metric", "estimate", "low", "high", "n", "sd"])


def predictions(data: RiskData, assessed: list[Assessed]) -> pd.DataFrame:
    """Each case's mean risk over the fits that did not train on its patient."""
    return pd.concat(
        (
            ids_of(data.ids)
            .assign(split=one.split, label=data.outcome.fair.name, model=one.name, truth=data.y.astype(int))
            .assign(probability=one.validation.total / np.maximum(one.validation.times, 1))[one.validation.times > 0]
            for one in assessed
        ),
        ignore_index=True,
    )


def comparisons(data: RiskData, assessed: list[Assessed]) -> pd.DataFrame:
    """Each model minus the first, in the resamples that both were scored in."""
    base, rows = assessed[0], []
    for one in assessed[1:]:
        shared = min(len(one.scores), len(base.scores))
        differences = one.scores[:shared] - base.scores[:shared]
        if not one.weak:
            differences[0] = pd.DataFrame(differences[1:]).mean()
        for metric, values in zip(REFITTED[:3], differences.T, strict=False):
            test = f"paired over {shared - 1:,} resamples"
            rows.append((data.outcome.fair.name, one.name, base.name, metric, test, *resampled_difference(values)))
    table = pd.DataFrame(
        rows, columns=["label", "model", "reference", "metric", "test", "difference", "low", "high", "p"]
    )
    return table.assign(p_adjusted=table.groupby("metric")["p"].transform(lambda p: benjamini_hochberg(p.to_numpy())))


def importance(assessed: list[Assessed], names: list[str], group: Array) -> pd.DataFrame:
    parts = []
    for one in assessed:
        lost, owner, chosen = (
            one.validation.importance,
            group[one.fitted.used],
            (one.resampled or one.validation).chosen,
        )
        with warnings.catch_warnings(action="ignore"):  # variables that were not shuffled stay blank
            table = pd.DataFrame(
                {
                    "model": one.name,
                    "variable": names,
                    "auc_lost": np.nanmean(lost, axis=0),
                    "auc_lost_sd": np.nanstd(lost, axis=0, ddof=1),
                }
            )
        table["mean_abs_shap"] = (
            np.nan if one.shap is None else abs(pd.DataFrame(one.shap.T).groupby(owner).sum()).mean(axis=1)
        )
        table["share_chosen"] = chosen.mean(axis=0) if len(chosen) else np.nan
        table["in_model"] = np.isin(np.arange(len(names)), owner).astype(int)
        parts.append(table.sort_values(["auc_lost", "mean_abs_shap"], ascending=False, kind="stable"))
    return pd.concat(parts, ignore_index=True)
