"""Fit models to labels under a design, and score each on the reports that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from nlp_toolkit.data.labels import Label
from nlp_toolkit.models.fitted import DEFAULT_ACCURACY, Answers, Fitted, fit_model
from nlp_toolkit.models.task import Task
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.report.scored import Scored
from nlp_toolkit.stats.metrics import mean_ranking_scores
from nlp_toolkit.studies.cohort import Cohort
from nlp_toolkit.studies.design import Design

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on one label."""

    fitted: Fitted
    tested: Scored
    validated: Scored  # the kept fit, on the reports that tuned it
    merit: tuple[float, float]  # AUC and average precision in tuning, over all fits


def run_trials(
    cohort: Cohort,
    design: Design,
    models: Sequence[str],
    seed: int,
    jobs: int | None,
    grid: bool,
    accuracy: float = DEFAULT_ACCURACY,
) -> list[Trial]:
    def fit(job: tuple[str, Task, Array]) -> tuple[Fitted, Answers, Answers]:
        model, task, test = job
        fitted, tuned = fit_model(model, replace(task, grid=grid), accuracy)
        return fitted, tuned, fitted.answer(cohort.corpus, test)

    def trial(label: Label, model: str, fits: list[tuple[Fitted, Answers, Answers]]) -> Trial:
        fitted, tuned, tested = zip(*fits, strict=True)
        pooled = Answers.join(list(tuned))
        return Trial(
            fitted[-1],
            Scored(label, model, design.split, Answers.join(list(tested)), cohort.groups, seed),
            Scored(label, model, "validation", tuned[-1], cohort.groups, seed),
            mean_ranking_scores(label.codes[pooled.rows], pooled.probability),
        )

    tasks = [design.tasks(cohort, label, seed) for label in cohort.labels]
    work = [(model, *one) for own, model in product(tasks, models) for one in own]
    fits = run_jobs(fit, work, "Fitting models", jobs)
    trials = [trial(label, model, [next(fits) for _ in tasks[0]]) for label, model in product(cohort.labels, models)]
    next(fits, None)  # ends the progress bar
    return trials
