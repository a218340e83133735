"""`train`: labelled reports in; validated classifiers and their page out."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nlp_toolkit.data.reports import as_reports, identifying_columns
from nlp_toolkit.data.sources import RANDOM, source_of, unsettled
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import sketches
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.fitted import DEFAULT_ACCURACY
from nlp_toolkit.models.registry import DEFAULT_MODEL, check_model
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
from nlp_toolkit.workflows.study import ClassName, Folds, Jobs, Names, NamesBy, Seed, Share, SomeNames, study
from nlp_toolkit.workflows.train import page as train_page

SURE_OF_OTHER_CLASS = 0.8


@study
def train(
    reports: pd.DataFrame,
    labels: SomeNames,
    models: SomeNames = (DEFAULT_MODEL,),
    *,
    positive: Mapping[str, ClassName] | None = None,
    holdout: bool = False,
    folds: Folds | None = None,
    test_where: str | None = None,
    no_patient: bool = False,
    baseline: Names = (),
    reference: str | None = None,
    grid: bool = False,
    review_accuracy: Share = DEFAULT_ACCURACY,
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
) -> Result:
    """Fit each of `models` to each of the columns `labels`, and validate them on unseen patients.

    The options are those of the `train` command. `keywords` and `headings` map a label or a section to its words,
    and `positive` maps a label with two classes to the one that is the finding.
    """
    reports = as_reports(reports)
    models = list(dict.fromkeys(map(check_model, models)))
    reference = check_model(reference or models[0])
    if reference not in models or grid and "lasso" not in models:
        missing = "lasso" if reference in models else reference
        raise InputError(
            f"{'`grid`' if reference in models else '`reference`'} needs that model too. Add {missing} to `models`."
        )
    cohort = prepare(
        reports, labels, no_patient=no_patient, language=language, sections=sections, headings=headings,
        keywords=keywords, known=known, patterns=patterns, ner=ner, seed=seed, positive=positive,
        fewest_patients=fewest_patients(holdout, folds),
        only_tested=None if test_where is None else chosen_by(reports, test_where)[1],
    )  # fmt: skip
    design = choose_design(cohort, holdout, folds, test_where, seed)
    masks = Masks(cohort.privacy)
    masks.learn_table(reports.drop(columns=identifying_columns(reports, ())))
    characteristics = _baseline(cohort, design, baseline, masks) if baseline else None

    trials = run_trials(cohort, design, models, seed, jobs, grid, review_accuracy)
    ranked = [
        sorted((t for t in trials if t.tested.label is label), key=lambda t: t.merit, reverse=True)
        for label in cohort.labels
    ]
    best = [own[0] for own in ranked]
    scored = [t.validated for t in trials if "validation" in design.parts] + [t.tested for t in trials]
    roles = design.roles(cohort)
    used, trained = roles != "", (roles != "") & (roles != "test")
    tables = {
        "metrics": all_metrics(scored, scheduler or jobs),
        "review": review_table(t.tested for t in best),
        "split": ids_of(cohort.reports).assign(split=roles)[used].reset_index(drop=True),
        "predictions": pd.concat((one.predictions(cohort.reports) for one in scored), ignore_index=True),
        "private/disagreements": _disagreements(cohort, best),
        seen.FINGERPRINTS: seen.fingerprints(
            cohort.reports["text"][trained],
            cohort.patients[trained],
            not no_patient,
            np.array(sketches(cohort.corpus), object)[trained],
        ),
        sampling.FRAME: sampling.frame_table(reports),
        seen.LABELS: _fair_labels(cohort),
    }
    if len(models) > 1:
        tables["comparisons"] = compare([t.tested for t in trials], reference)
    if len(audit := audit_table(cohort.extra.values(), cohort.groups, seed)):
        tables["model_label_audit"] = audit
    if characteristics is not None:
        tables["baseline"] = characteristics
    summary, page = train_page.describe(cohort, design, trials, best, tables, seed, grid, review_accuracy)
    summary += masks.note(tables.get("baseline", pd.DataFrame()))
    tables |= masks.tables()
    resolved: dict[str, object] = {
        "design": design.name,
        "parts": design.parts,
        "language": cohort.corpus.rules.language,
    }
    resolved["random_labels"] = [
        label.name
        for label in cohort.labels
        if (source_of(cohort.reports, label.name)[label.codes >= 0] == RANDOM).all()
    ]
    resolved["reviewed_elsewhere"] = sampling.reviewed_elsewhere(reports)
    resolved["unsettled"] = {
        label.name: unsettled(reports, label.name) + cohort.left_out.get(label.name, 0) for label in cohort.labels
    }
    resolved["models"] = [
        {"label": t.fitted.label, "model": t.fitted.model, "chosen": t in best} | t.fitted.scorer.settings
        for t in trials
    ]
    model = ModelSet(cohort.corpus.rules, [t.fitted for own in ranked for t in own], cohort.privacy)
    result = Result("Classifiers for clinical reports", summary, page, tables, model, resolved)
    if design.name == "cv":  # `prevalence` must correct the very fits whose errors were measured
        result.folds = ModelSet(cohort.corpus.rules, [fitted for t in best for fitted in t.folds], cohort.privacy)
    return result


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
        for one in (trial.tested,) if trial.tested.split == "cv" else (trial.validated, trial.tested):
            rows, probability, answer, _ = one.answers
            classes, sure = np.array(one.label.classes), confidence(probability, answer)
            table = ids_of(cohort.reports).iloc[rows].assign(split=one.split, label=one.label.name, model=one.model)
            table = table.assign(labelled=classes[one.codes], predicted=classes[answer], probability=sure)
            parts.append(
                table.assign(text=cohort.reports["text"].to_numpy()[rows])[~one.right & (sure >= SURE_OF_OTHER_CLASS)]
            )
    return pd.concat(parts).sort_values("probability", ascending=False, kind="stable", ignore_index=True)
