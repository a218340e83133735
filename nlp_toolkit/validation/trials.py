"""Fit models to labels under a design, and score each on the reports that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from nlp_toolkit.data.labels import Label
from nlp_toolkit.models.fitted import Fitted, fit_model
from nlp_toolkit.models.registry import is_network
from nlp_toolkit.models.review import Answers
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.stats.metrics import mean_ranking_scores
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.scored import Scored


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on one label."""

    fitted: Fitted
    folds: tuple[Fitted, ...]  # the fits before it, in cross-validation, if they are kept
    tested: Scored
    validated: Scored  # the kept fit, on the reports that tuned it
    unlabelled: Answers  # on the held-out reports that lack this label
    merit: tuple[float, float]  # AUC and average precision in tuning, over all fits


class _Job(NamedTuple):
    fold: int
    label_number: int
    model: str


class _Fit(NamedTuple):
    fitted: Fitted | None  # None where it is not wanted, to save memory
    tuned: Answers  # on the reports that were held out to tune it
    tested: Answers


def run_trials(
    cohort: Cohort,
    design: Design,
    models: Sequence[str],
    seed: int,
    jobs: int | None,
    grid: bool,
    accuracy: float | None = None,
    keep: bool = True,
) -> list[Trial]:
    """Unless the models are wanted to `keep`, cross-validation ends without a refit on everything."""
    tasks = [design.tasks(cohort, label, seed) for label in cohort.labels]
    if not keep:
        tasks = [of_label[:-1] for of_label in tasks]
    folds = range(len(tasks[0]))
    label_numbers = range(len(cohort.labels))

    def fit(job: _Job) -> _Fit:
        task, test_rows = tasks[job.label_number][job.fold]
        fitted, tuned = fit_model(job.model, replace(task, grid=grid), accuracy)
        tested = fitted.answer(cohort.corpus, test_rows)
        is_wanted = keep or job.fold == folds[-1]
        return _Fit(fitted if is_wanted else None, tuned, tested)

    # Fold by fold, so that labels share what is learned from a fold's text.
    work = [_Job(fold, number, model) for fold, number, model in product(folds, label_numbers, models)]
    in_processes = any(is_network(model) for model in models)  # Keras runs one fit at a time in a process
    results = run_jobs(fit, work, "Fitting models", jobs, in_processes)
    fit_of = dict(zip(work, results, strict=True))

    trials = []
    for number, label in enumerate(cohort.labels):
        for model in models:
            fits = [fit_of[_Job(fold, number, model)] for fold in folds]
            trials.append(_pooled(fits, cohort, label, model, design.split, seed))
    return trials


def _pooled(fits: list[_Fit], cohort: Cohort, label: Label, model: str, split: str, seed: int) -> Trial:
    """One model's fits to one label, with their answers joined over the folds."""
    fitted = [fit.fitted for fit in fits if fit.fitted is not None]
    tuned = Answers.join([fit.tuned for fit in fits])
    tested = Answers.join([fit.tested for fit in fits])
    has_label = label.codes[tested.rows] >= 0
    return Trial(
        fitted=fitted[-1],
        folds=tuple(fitted[:-1]),
        tested=Scored(label, model, split, tested.where(has_label), cohort.groups, seed),
        validated=Scored(label, model, "validation", fits[-1].tuned, cohort.groups, seed),
        unlabelled=tested.where(~has_label),
        merit=mean_ranking_scores(label.codes[tuned.rows], tuned.probability),
    )
