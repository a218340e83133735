"""`curve`: how performance grows with the number of labels, and whether more would help."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from nlp_toolkit.errors import InputError
from nlp_toolkit.models.fitted import fit_model
from nlp_toolkit.models.registry import DEFAULT_MODEL, MODELS, check_model
from nlp_toolkit.models.task import Task
from nlp_toolkit.report.result import Result
from nlp_toolkit.stats.forecast import forecast
from nlp_toolkit.stats.metrics import mean_ranking_scores, ranking_scores
from nlp_toolkit.validation.cohort import Cohort, prepare
from nlp_toolkit.validation.design import FEWEST_FOR_HOLDOUT, choose_design
from nlp_toolkit.validation.scored import ids_of
from nlp_toolkit.workflows.checkpoint import resumed_jobs
from nlp_toolkit.workflows.curve import page as curve_page
from nlp_toolkit.workflows.study import Jobs, Names, NamesBy, Seed, Share, SomeNames, distinct, study

Array = np.ndarray
PUBLISHED_SIZES = (25, 50, 75, 100, 150, 200, 250, 300, 400, 500, 600, 800, 1000, 1200, 1500, 1800, 2100, 2500, 3000)
QUICK_SIZES = (25, 50, 100, 200, 400, 800, 1600, 3000)
WORTH_PROCESSES = 60  # fits


@study
def learning_curve(
    reports: pd.DataFrame,
    labels: SomeNames,
    models: SomeNames = (DEFAULT_MODEL,),
    *,
    sizes: Annotated[list[Annotated[int, Field(ge=2)]], BeforeValidator(distinct)] | None = None,
    repeats: Annotated[int, Field(ge=1, le=10_000)] | None = None,
    published: bool = False,
    thresholds: Annotated[list[Share], BeforeValidator(distinct)] = (0.95, 0.98),  # type: ignore[assignment]
    no_patient: bool = False,
    keywords: NamesBy = None,
    language: str | None = None,
    sections: Names = (),
    headings: NamesBy = None,
    known: Names = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
) -> Result:
    """Fit each model on random draws of each size, and score it on the quarter of patients that `train` tests on.

    `published` takes the published sizes and 100 repeats. With a `checkpoint` folder, an interrupted run resumes.
    """
    models, repeats = list(dict.fromkeys(map(check_model, models))), repeats or (100 if published else 10)
    cohort = prepare(
        reports, labels, no_patient=no_patient, language=language, sections=sections, headings=headings,
        keywords=keywords, known=known, patterns=patterns, ner=ner, seed=seed, fewest_patients=FEWEST_FOR_HOLDOUT,
    )  # fmt: skip
    cohort = replace(cohort, extra={})  # a curve is about labels drawn at random
    part = choose_design(cohort, True, None, None, seed).part
    test, pool = part == "test", (part != "") & (part != "test")
    tasks = [cohort.task(label, pool, np.zeros_like(pool), test, seed) for label in cohort.labels]
    fits = [
        (number, model, size, repeat)
        for number, task in enumerate(tasks)
        for model, size, repeat in product(models, _sizes(task, sizes, published), range(repeats))
    ]

    def score(fit: tuple[int, str, int, int]) -> tuple[float, float]:
        number, model, size, repeat = fit
        task = tasks[number]
        rows = np.flatnonzero(test & (task.label.codes >= 0))
        return _score(model, _draw(task, size, repeat), rows, task.label.codes[rows])

    scores = resumed_jobs(score, fits, "Fitting models", scheduler or jobs, len(fits) >= WORTH_PROCESSES, checkpoint)
    curve = pd.DataFrame(
        [(tasks[fit[0]].label.name, *fit[1:3], fit[3] + 1, *result) for fit, result in zip(fits, scores, strict=True)],
        columns=["label", "model", "size", "repeat", "auc", "average_precision"],
    )
    summary = _summarise(curve)
    tables = {
        "curve": curve,
        "curve_summary": summary,
        "thresholds": _reached(summary, thresholds),
        "forecast": _forecasts(curve, cohort, test),
        "split": ids_of(cohort.reports).assign(split=np.where(test, "test", "train"))[part != ""],
    }
    words, page = curve_page.describe(cohort, test, tables, models, repeats, seed)
    return Result(
        "Learning curves", words, page, tables, resolved={"repeats": repeats, "sizes": sorted({f[2] for f in fits})}
    )


def _sizes(task: Task, asked: list[int] | None, published: bool) -> list[int]:
    most = len(task.rows)
    if asked and max(asked) > most:
        raise InputError(
            f"{task.label.name!r} has {most:,} labelled reports outside the test set, and `sizes` asks for "
            f"{max(asked):,}. Choose smaller sizes."
        )
    offered = [size for size in (PUBLISHED_SIZES if published else QUICK_SIZES) if size <= most]
    if not offered or not published and 1.25 * offered[-1] < most < QUICK_SIZES[-1]:
        offered.append(most)
    return sorted(asked or offered)


def _draw(task: Task, size: int, repeat: int) -> Task:
    """Distinct reports, the same for every model. The rest of the pool loses its labels."""
    random = np.random.default_rng([task.seed, repeat])
    rows, rest = np.split(random.permutation(task.rows), [size])
    codes = np.full(len(task.label.codes), -1)
    codes[rows] = task.label.codes[rows]
    label, unlabelled = replace(task.label, codes=codes), np.union1d(task.unlabelled, rest)
    return replace(task, label=label, rows=np.sort(rows), unlabelled=unlabelled, seed=int(random.integers(2**31)))


def _score(model: str, task: Task, test: Array, truth: Array) -> tuple[float, float]:
    """AUC and average precision, or NaN for a failed fit."""
    if len(np.unique(task.label.codes[task.rows])) < 2:
        return np.nan, np.nan
    try:
        if len(task.heads) > 1:
            return mean_ranking_scores(
                truth, fit_model(model, task, accuracy=None)[0].answer(task.corpus, test).probability
            )
        scores = MODELS[model].scorer.fit(replace(task, calibrate=False))[0].scores(task.corpus, test)[:, 0]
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


def _reached(summary: pd.DataFrame, thresholds: list[float]) -> pd.DataFrame:
    """A failed fit counts as chance here, so that lucky draws alone cannot reach a threshold."""
    failed = summary["failed"] / summary["fits"]
    cautious = summary.assign(auc=summary["auc"].fillna(0.5) * (1 - failed) + 0.5 * failed)
    rows = [
        (*names, threshold, own["size"][own["auc"] >= threshold].min())
        for names, own in cautious.groupby(["label", "model"], sort=False)
        for threshold in thresholds
    ]
    return pd.DataFrame(rows, columns=["label", "model", "threshold", "size"]).astype({"size": "Int64"})


def _forecasts(curve: pd.DataFrame, cohort: Cohort, test: Array) -> pd.DataFrame:
    """From the largest size to four times it, wherever three sizes or more were fitted."""
    rows = []
    for label in cohort.labels:
        patients = pd.Series(cohort.groups[test]).groupby(label.codes[test]).nunique().drop(-1, errors="ignore")
        for model, own in curve[curve["label"] == label.name].groupby("model", sort=False):
            aucs = {size: values.fillna(0.5).to_numpy() for size, values in own.groupby("size")["auc"]}
            if len(aucs) >= 3 and own["auc"][own["size"] == max(aucs)].notna().any():
                ahead = max(aucs) * np.array([1, 2, 4])
                figures = forecast(np.array(list(aucs)), list(aucs.values()), ahead, patients.to_numpy())
                rows += [(label.name, model, size, *values) for size, values in zip(ahead, figures.T, strict=True)]
    return pd.DataFrame(rows, columns=["label", "model", "size", "auc", "low", "high"])
