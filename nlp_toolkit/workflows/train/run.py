"""`train`: labelled reports in; validated classifiers and their page out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import Label
from nlp_toolkit.data.reports import as_reports, identifying_columns
from nlp_toolkit.data.sources import RANDOM, source_of, unsettled
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import sketches
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.registry import check_model
from nlp_toolkit.models.storage import ModelSet
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.privacy.subgroups import numbers_or_levels, shareable_column
from nlp_toolkit.report.audit import audit_table
from nlp_toolkit.report.result import Result
from nlp_toolkit.report.review import review_table
from nlp_toolkit.stats.baseline import baseline_table
from nlp_toolkit.validation import seen
from nlp_toolkit.validation.cohort import Cohort, prepare
from nlp_toolkit.validation.design import Design, choose_design, chosen_by, fewest_patients
from nlp_toolkit.validation.scored import all_metrics, compare, ids_of
from nlp_toolkit.validation.trials import Trial, run_trials
from nlp_toolkit.workflows.prevalence import sampling
from nlp_toolkit.workflows.study import study
from nlp_toolkit.workflows.train import page as train_page
from nlp_toolkit.workflows.train.settings import TrainSettings

SURE_OF_OTHER_CLASS = 0.8  # a model this sure against a label is worth a second look


@study(TrainSettings)
def train(settings: TrainSettings) -> Result:
    """Fit each model to each label, and validate them on patients whom they have not seen.

    Returns
    -------
    Result
        The page, the tables (`metrics`, `predictions`, `split` and more) and the models, for `predict` or `save`.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> result = nt.train(nt.synthetic_reports(60)[0], ["edema"], folds=2)
    >>> result.metrics["metric"].iloc[0]
    'auc'
    """
    reports = as_reports(settings.reports)
    models, reference = _models(settings)
    cohort = prepare(
        reports,
        settings.labels,
        settings,
        positive=settings.positive,
        fewest_patients=fewest_patients(settings.holdout, settings.folds),
        only_tested=None if settings.test_where is None else chosen_by(reports, settings.test_where)[1],
    )
    seed = settings.seed
    design = choose_design(cohort, settings.holdout, settings.folds, settings.test_where, seed)
    masks = Masks(cohort.privacy)
    masks.learn_table(reports.drop(columns=identifying_columns(reports, ())))
    baseline = {"baseline": _baseline(cohort, design, settings.baseline, masks)} if settings.baseline else {}

    trials = run_trials(cohort, design, models, seed, settings.jobs, settings.grid, settings.review_accuracy)
    ranked = [_best_first(trials, label) for label in cohort.labels]
    best = [of_label[0] for of_label in ranked]

    tables = _tables(cohort, design, trials, best, settings)
    tables[sampling.FRAME] = sampling.frame_table(reports)
    if len(models) > 1:
        tables["comparisons"] = compare([trial.tested for trial in trials], reference)
    audit = audit_table(cohort.extra.values(), cohort.groups, seed)
    if len(audit):
        tables["model_label_audit"] = audit
    tables |= baseline
    summary, page = train_page.describe(
        cohort, design, trials, best, tables, seed, settings.grid, settings.review_accuracy
    )
    summary += masks.note(*baseline.values())
    tables |= masks.tables()

    rules = cohort.corpus.rules
    model = ModelSet(rules, [trial.fitted for of_label in ranked for trial in of_label], cohort.privacy)
    resolved = _resolved(reports, cohort, design, trials, best)
    result = Result("Classifiers for clinical reports", summary, page, tables, model, resolved)
    if design.name == "cv":  # `prevalence` must correct the very fits whose errors were measured
        result.folds = ModelSet(rules, [fitted for trial in best for fitted in trial.folds], cohort.privacy)
    return result


def _models(settings: TrainSettings) -> tuple[list[str], str]:
    """Those to fit, and the one that the others are compared with."""
    models = list(dict.fromkeys(map(check_model, settings.models)))
    reference = check_model(settings.reference or models[0])
    if reference not in models:
        raise InputError(f"`reference` needs that model too. Add {reference} to `models`.")
    if settings.grid and "lasso" not in models:
        raise InputError("`grid` needs that model too. Add lasso to `models`.")
    return models, reference


def _best_first(trials: list[Trial], label: Label) -> list[Trial]:
    of_label = [trial for trial in trials if trial.tested.label is label]
    return sorted(of_label, key=lambda trial: trial.merit, reverse=True)


def _tables(
    cohort: Cohort, design: Design, trials: list[Trial], best: list[Trial], settings: TrainSettings
) -> dict[str, pd.DataFrame]:
    scored = [trial.tested for trial in trials]
    if "validation" in design.parts:
        scored = [trial.validated for trial in trials] + scored
    roles = design.roles(cohort)
    used = roles != ""
    trained = used & (roles != "test")
    trained_sketches = np.array(sketches(cohort.corpus), object)[trained]
    return {
        "metrics": all_metrics(scored, settings.workers),
        "review": review_table(trial.tested for trial in best),
        "split": ids_of(cohort.reports).assign(split=roles)[used].reset_index(drop=True),
        "predictions": pd.concat((part.predictions(cohort.reports) for part in scored), ignore_index=True),
        "private/disagreements": _disagreements(cohort, best),
        seen.FINGERPRINTS: seen.fingerprints(
            cohort.reports["text"][trained], cohort.patients[trained], not settings.no_patient, trained_sketches
        ),
        seen.LABELS: _fair_labels(cohort),
    }


def _resolved(
    reports: pd.DataFrame, cohort: Cohort, design: Design, trials: list[Trial], best: list[Trial]
) -> dict[str, object]:
    """What the study decided for itself, and what `prevalence` needs to know of its labels."""
    labels = cohort.labels
    return {
        "design": design.name,
        "parts": design.parts,
        "language": cohort.corpus.rules.language,
        "random_labels": [label.name for label in labels if _is_from_random_stream(cohort, label)],
        "reviewed_elsewhere": sampling.reviewed_elsewhere(reports),
        "unsettled": {
            label.name: unsettled(reports, label.name) + cohort.left_out.get(label.name, 0) for label in labels
        },
        "models": [
            {"label": trial.fitted.label, "model": trial.fitted.model, "chosen": trial in best}
            | trial.fitted.scorer.settings
            for trial in trials
        ],
    }


def _is_from_random_stream(cohort: Cohort, label: Label) -> bool:
    return (source_of(cohort.reports, label.name)[label.codes >= 0] == RANDOM).all()


def _fair_labels(cohort: Cohort) -> pd.DataFrame:
    front = ids_of(cohort.reports).assign(fingerprint=seen.hexadecimal(cohort.reports["text"]))
    return pd.concat(front.assign(label=label.name, code=label.codes)[label.codes >= 0] for label in cohort.labels)


def _baseline(cohort: Cohort, design: Design, names: Sequence[str], masks: Masks) -> pd.DataFrame:
    """Each patient counts once, by their first report, so that the tests' rows are independent."""
    rows = np.flatnonzero(design.part != "")
    rows = rows[np.unique(cohort.groups[rows], return_index=True)[1]]
    columns = [
        shareable_column(cohort.reports, name, "baseline", masks).set_axis(cohort.reports.index).iloc[rows]
        for name in names
    ]
    table = pd.DataFrame({column.name: numbers_or_levels(column, rows, masks).array for column in columns})
    titles = {part: f"fold {part}" if design.name == "cv" else part for part in design.parts}
    return baseline_table(
        table, pd.Series(pd.Categorical(design.part[rows], design.parts)).cat.rename_categories(titles)
    )


def _disagreements(cohort: Cohort, best: list[Trial]) -> pd.DataFrame:
    """Reports whose label a model that did not train on them confidently contradicts: often a slip in labelling."""
    parts = []
    for trial in best:
        unseen = [trial.tested] if trial.tested.split == "cv" else [trial.validated, trial.tested]
        for scored in unseen:
            rows, probability, answer, _ = scored.answers
            classes = np.array(scored.label.classes)
            sureness = confidence(probability, answer)
            table = (
                ids_of(cohort.reports)
                .iloc[rows]
                .assign(
                    split=scored.split,
                    label=scored.label.name,
                    model=scored.model,
                    labelled=classes[scored.codes],
                    predicted=classes[answer],
                    probability=sureness,
                    text=cohort.reports["text"].to_numpy()[rows],
                )
            )
            parts.append(table[~scored.right & (sureness >= SURE_OF_OTHER_CLASS)])
    return pd.concat(parts).sort_values("probability", ascending=False, kind="stable", ignore_index=True)
