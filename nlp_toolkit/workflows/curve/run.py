"""`curve`: how performance grows with the number of labels, and whether more would help."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints
from nlp_toolkit.errors import InputError
from nlp_toolkit.models.fitted import fit_model
from nlp_toolkit.models.registry import MODELS, check_model
from nlp_toolkit.models.task import Task
from nlp_toolkit.report.result import Result
from nlp_toolkit.stats.forecast import forecast
from nlp_toolkit.stats.metrics import mean_ranking_scores, ranking_scores
from nlp_toolkit.validation.cohort import Cohort, prepare
from nlp_toolkit.validation.design import FEWEST_FOR_HOLDOUT, choose_design
from nlp_toolkit.validation.scored import ids_of
from nlp_toolkit.workflows.checkpoint import resumed_jobs
from nlp_toolkit.workflows.curve import page as curve_page
from nlp_toolkit.workflows.curve.settings import CurveSettings
from nlp_toolkit.workflows.study import study

PUBLISHED_SIZES = (25, 50, 75, 100, 150, 200, 250, 300, 400, 500, 600, 800, 1000, 1200, 1500, 1800, 2100, 2500, 3000)
QUICK_SIZES = (25, 50, 100, 200, 400, 800, 1600, 3000)
PUBLISHED_REPEATS = 100
QUICK_REPEATS = 10
WORTH_PROCESSES = 60  # fits; fewer take less time than starting workers
WORTH_A_LAST_SIZE = 1.25  # times the largest usual size, for all the labels to be tried as well
FEWEST_SIZES = 3  # to forecast from
CHANCE = 0.5  # the AUC of a failed fit


class _Fit(NamedTuple):
    task: int
    model: str
    size: int
    repeat: int


@study(CurveSettings)
def learning_curve(settings: CurveSettings) -> Result:
    """Fit each model on random draws of each size, and score it on the quarter of patients that `train` tests on.

    Returns
    -------
    Result
        The page, and the tables `curve`, `curve_summary`, `thresholds`, `forecast` and `split`.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> result = nt.learning_curve(nt.synthetic_reports(80)[0], ["edema"], sizes=[20, 40], repeats=2)
    >>> result.curve_summary["size"].tolist()
    [20, 40]
    """
    models = list(dict.fromkeys(map(check_model, settings.models)))
    repeats = settings.repeats or (PUBLISHED_REPEATS if settings.published else QUICK_REPEATS)
    cohort = prepare(settings.reports, settings.labels, settings, fewest_patients=FEWEST_FOR_HOLDOUT)
    cohort = replace(cohort, extra={})  # a curve is about labels drawn at random
    part = choose_design(cohort, True, None, None, settings.seed).part
    used = part != ""
    test = part == "test"
    pool = used & ~test
    tasks = [cohort.task(label, pool, np.zeros_like(pool), test, settings.seed) for label in cohort.labels]
    fits = [
        _Fit(number, model, size, repeat)
        for number, task in enumerate(tasks)
        for model, size, repeat in product(models, _sizes(task, settings.sizes, settings.published), range(repeats))
    ]

    def score(fit: _Fit) -> tuple[float, float]:
        task = tasks[fit.task]
        rows = np.flatnonzero(test & (task.label.codes >= 0))
        return _score(fit.model, _draw(task, fit.size, fit.repeat), rows, task.label.codes[rows])

    processes = len(fits) >= WORTH_PROCESSES
    checkpoint = Path(settings.checkpoint) if settings.checkpoint else None
    scores = resumed_jobs(score, fits, "Fitting models", settings.workers, processes, checkpoint)
    curve = pd.DataFrame(
        [
            (tasks[fit.task].label.name, fit.model, fit.size, fit.repeat + 1, *figures)
            for fit, figures in zip(fits, scores, strict=True)
        ],
        columns=["label", "model", "size", "repeat", "auc", "average_precision"],
    )
    by_size = _summarise(curve)
    tables = {
        "curve": curve,
        "curve_summary": by_size,
        "thresholds": _reached(by_size, settings.thresholds),
        "forecast": _forecasts(curve, cohort, test),
        "split": ids_of(cohort.reports).assign(split=np.where(test, "test", "train"))[used],
    }
    summary, page = curve_page.describe(cohort, test, tables, models, repeats, settings.seed)
    resolved = {"repeats": repeats, "sizes": sorted({fit.size for fit in fits})}
    return Result("Learning curves", summary, page, tables, resolved=resolved)


def _sizes(task: Task, asked: Sequence[int] | None, published: bool) -> list[int]:
    most = len(task.rows)
    if asked and max(asked) > most:
        raise InputError(
            f"{task.label.name!r} has {most:,} labelled reports outside the test set, and `sizes` asks for "
            f"{max(asked):,}. Choose smaller sizes."
        )
    if asked:
        return sorted(asked)
    usual = PUBLISHED_SIZES if published else QUICK_SIZES
    sizes = [size for size in usual if size <= most]
    if not sizes:
        return [most]
    if not published and WORTH_A_LAST_SIZE * sizes[-1] < most < QUICK_SIZES[-1]:
        sizes.append(most)
    return sizes


def _draw(task: Task, size: int, repeat: int) -> Task:
    """Distinct reports, the same for every model. The rest of the pool loses its labels."""
    random = np.random.default_rng([task.seed, repeat])
    rows, rest = np.split(random.permutation(task.rows), [size])
    codes = np.full(len(task.label.codes), -1)
    codes[rows] = task.label.codes[rows]
    return replace(
        task,
        label=replace(task.label, codes=codes),
        rows=np.sort(rows),
        unlabelled=np.union1d(task.unlabelled, rest),
        seed=int(random.integers(2**31)),
    )


def _score(model: str, task: Task, test: Ints, truth: Ints) -> tuple[float, float]:
    """AUC and average precision, or NaN for a failed fit."""
    if len(np.unique(task.label.codes[task.rows])) < 2:
        return np.nan, np.nan
    try:
        if len(task.heads) > 1:
            fitted, _ = fit_model(model, task, accuracy=None)
            return mean_ranking_scores(truth, fitted.answer(task.corpus, test).probability)
        scorer, _ = MODELS[model].scorer.fit(replace(task, calibrate=False))
        scores = scorer.scores(task.corpus, test)[:, 0]
    except (ArithmeticError, np.linalg.LinAlgError):
        return np.nan, np.nan
    if not np.isfinite(scores).all():
        return np.nan, np.nan
    each_class = [ranking_scores(truth == code, scores if code else -scores) for code in task.label.reported]
    auc, average_precision = np.mean(each_class, axis=0).tolist()
    return auc, average_precision


def _summarise(curve: pd.DataFrame) -> pd.DataFrame:
    return (
        curve.groupby(["label", "model", "size"], sort=False)
        .agg(
            auc=("auc", "mean"),
            auc_sd=("auc", "std"),
            average_precision=("average_precision", "mean"),
            average_precision_sd=("average_precision", "std"),
            fits=("auc", "size"),
            failed=("auc", lambda values: values.isna().sum()),
        )
        .astype({"failed": int})
        .reset_index()
    )


def _reached(summary: pd.DataFrame, thresholds: Sequence[float]) -> pd.DataFrame:
    """A failed fit counts as chance here, so that lucky draws alone cannot reach a threshold."""
    failed = summary["failed"] / summary["fits"]
    cautious = summary.assign(auc=summary["auc"].fillna(CHANCE) * (1 - failed) + CHANCE * failed)
    rows = [
        (label, model, threshold, curve["size"][curve["auc"] >= threshold].min())
        for (label, model), curve in cautious.groupby(["label", "model"], sort=False)
        for threshold in thresholds
    ]
    return pd.DataFrame(rows, columns=["label", "model", "threshold", "size"]).astype({"size": "Int64"})


def _forecasts(curve: pd.DataFrame, cohort: Cohort, test: Bools) -> pd.DataFrame:
    """From the largest size to four times it."""
    rows = []
    for label in cohort.labels:
        patients = pd.Series(cohort.groups[test]).groupby(label.codes[test]).nunique().drop(-1, errors="ignore")
        for model, fits in curve[curve["label"] == label.name].groupby("model", sort=False):
            aucs = {size: values.fillna(CHANCE).to_numpy() for size, values in fits.groupby("size")["auc"]}
            largest = max(aucs)
            if len(aucs) < FEWEST_SIZES or fits["auc"][fits["size"] == largest].isna().all():
                continue
            ahead = largest * np.array([1, 2, 4])
            figures = forecast(np.array(list(aucs)), list(aucs.values()), ahead, patients.to_numpy())
            rows += [(label.name, model, size, *values) for size, values in zip(ahead, figures.T, strict=True)]
    return pd.DataFrame(rows, columns=["label", "model", "size", "auc", "low", "high"])
