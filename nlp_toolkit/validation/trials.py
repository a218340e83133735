"""Fit models to labels under a design, and score each on the reports that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from nlp_toolkit.models.fitted import Fitted, fit_model
from nlp_toolkit.models.registry import is_network
from nlp_toolkit.models.review import Answers
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.stats.metrics import mean_ranking_scores
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.scored import Scored

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on one label."""

    fitted: Fitted
    folds: tuple[Fitted, ...]  # the fits before it, in cross-validation
    tested: Scored
    validated: Scored  # the kept fit, on the reports that tuned it
    unlabelled: Answers  # on the held-out reports that lack this label
    merit: tuple[float, float]  # AUC and average precision in tuning, over all fits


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
    tasks = [design.tasks(cohort, label, seed)[: None if keep else -1] for label in cohort.labels]
    # Fold by fold, so that labels share what is learned from a fold's text.
    work = list(product(range(len(tasks[0])), range(len(tasks)), models))

    def fit(job: tuple[int, int, str]) -> tuple[Fitted | None, Answers, Answers]:
        fold, label, model = job
        task, test = tasks[label][fold]
        fitted, tuned = fit_model(model, replace(task, grid=grid), accuracy)
        return fitted if keep or fold == len(tasks[0]) - 1 else None, tuned, fitted.answer(cohort.corpus, test)

    def trial(number: int, model: str) -> Trial:
        label = cohort.labels[number]
        fitted, tuned, tested = zip(*(fits[fold, number, model] for fold in range(len(tasks[0]))), strict=True)
        pooled, answers = Answers.join(list(tuned)), Answers.join(list(tested))
        known = label.codes[answers.rows] >= 0
        return Trial(
            fitted[-1],
            fitted[:-1],
            Scored(label, model, design.split, answers.where(known), cohort.groups, seed),
            Scored(label, model, "validation", tuned[-1], cohort.groups, seed),
            answers.where(~known),
            mean_ranking_scores(label.codes[pooled.rows], pooled.probability),
        )

    # Keras runs one fit at a time in a process.
    fits = dict(zip(work, run_jobs(fit, work, "Fitting models", jobs, any(map(is_network, models))), strict=True))
    return [trial(number, model) for number, model in product(range(len(tasks)), models)]
