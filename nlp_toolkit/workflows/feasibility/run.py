"""`feasibility`: which findings can be mined, and what limits the others."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_numbers
from nlp_toolkit.data.join import join_labels
from nlp_toolkit.data.ratings import Ratings, adjudication_table, consensus_table, read_ratings
from nlp_toolkit.data.reports import as_reports, patient_groups
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, column_key, find_column, require_column, rows_of
from nlp_toolkit.models.registry import check_model
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.report.result import Result
from nlp_toolkit.stats.correlation import spearman
from nlp_toolkit.stats.resampling import bootstrap, interval
from nlp_toolkit.validation.cohort import Cohort, prepare
from nlp_toolkit.validation.design import cross_validation
from nlp_toolkit.validation.scored import all_metrics, ids_of
from nlp_toolkit.validation.trials import Trial, run_trials
from nlp_toolkit.workflows.agreement.run import agreement_table, masked
from nlp_toolkit.workflows.feasibility import page as feasibility_page
from nlp_toolkit.workflows.feasibility.findings import description, fewest_patients, finding_scores, places
from nlp_toolkit.workflows.feasibility.page import FEWEST_FINDINGS, FEWEST_PATIENTS
from nlp_toolkit.workflows.study import Folds, Jobs, Names, NamesBy, Seed, study

Array = np.ndarray
RANGES = {"auc": (0, 1), "minority_share": (0, 0.5), "kappa": (-1, 1)}


@study
def feasibility(
    reports: pd.DataFrame | None = None,
    ratings: pd.DataFrame | None = None,
    *,
    rater: str | None = None,
    labels: Names = (),
    ratings_id: str | None = None,
    table: pd.DataFrame | None = None,
    model: str = "lasso",
    folds: Folds = 10,
    grid: bool = False,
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
) -> Result:
    """Cross-validate a model on each finding's consensus, and relate its AUC to kappa and to minority share.

    Give `reports` and `ratings` (one row per rating), or a `table` of `label, auc, minority_share, kappa`.
    """
    if (table is None) == (reports is None) or (reports is None) != (ratings is None):
        raise InputError("Give the reports with `ratings`, `rater` and `labels`, or else `table` alone.")
    if reports is None or ratings is None:
        tables = {"feasibility": _given_figures(table)}
        tables["correlations"] = _correlations(tables["feasibility"], seed)
        return Result(feasibility_page.TITLE, *feasibility_page.from_table(tables, seed), tables)

    model, reports = check_model(model), as_reports(reports)
    if grid and model != "lasso":
        raise InputError("`grid` tunes lasso. Leave out `model`, or `grid`.")
    own_id = reports.attrs.get("source", {}).get("id")
    found = read_ratings(ratings, ratings_id or own_id and find_column(ratings, own_id), rater, labels)
    consensus = consensus_table(found)
    joined, counts = join_labels(reports, consensus, None, None, None, None)
    joined = joined.assign(**{one.label.name: "" for one in found if not any(one.consensus)})
    joined.attrs["counts"] = reports.attrs.get("counts", {}) | {
        "Rated ids that match no report": counts["Label rows that match no report"]
    }
    place, groups = places(found[0], joined), patient_groups(joined, no_patient)
    usable = [one for one in found if fewest_patients(one, place, joined, groups) >= FEWEST_PATIENTS]
    if not usable:
        raise InputError(
            f"No finding has {FEWEST_PATIENTS} patients in each class of its consensus. Rate more reports."
        )
    unscored = {column_key(one.label.name) for one in found if one not in usable}
    keywords = {name: words for name, words in (keywords or {}).items() if column_key(name) not in unscored}
    cohort = prepare(
        joined, [one.label.name for one in usable], no_patient=no_patient, language=language, sections=sections,
        headings=headings, keywords=keywords, known=known, patterns=patterns, ner=ner, seed=seed, rated=place >= 0,
    )  # fmt: skip
    design = cross_validation(cohort, folds, seed, least=2)
    trials = run_trials(cohort, design, [model], seed, jobs, grid, keep=False)

    fair = {one: one.without_guided() for one in found}
    masks = Masks(cohort.privacy)
    agreement = pd.concat(
        (agreement_table(masked(one, masks), "nominal", seed) for one in fair.values()), ignore_index=True
    )
    metrics = all_metrics([trial.tested for trial in trials], jobs)
    scores = {one: finding_scores(one, trial, cohort, design, seed) for one, trial in zip(usable, trials, strict=True)}
    figures = pd.DataFrame(description(fair[one], agreement) | scores.get(one, {}) for one in found)
    figures.insert(1, "auc", figures.pop("auc"))
    per_report, by_length = _by_report(cohort, trials, seed)
    tables = {
        "feasibility": figures,
        "correlations": _correlations(figures, seed),
        "agreement": agreement,
        "metrics": metrics,
        "split": ids_of(cohort.reports).assign(split=design.part)[design.part != ""],
        "predictions": pd.concat(
            (trial.tested.predictions(cohort.reports, design.part) for trial in trials), ignore_index=True
        ),
        "consensus": consensus,
        "adjudication": adjudication_table(found),
        "votes": pd.concat(map(_votes, fair.values()), ignore_index=True),
        "report_accuracy": per_report,
        "length_correlations": by_length,
    } | masks.tables()
    return Result(
        feasibility_page.TITLE, *feasibility_page.describe(cohort, design, trials, tables, grid, seed), tables
    )


def _correlations(figures: pd.DataFrame, seed: int) -> pd.DataFrame:
    complete, rows = figures.dropna(subset=list(RANGES)), []
    outcomes = {"": "auc"} | (
        {"_without_ties": "auc_without_ties"} if "ties" in figures and figures["ties"].any() else {}
    )
    for suffix, outcome in outcomes.items() if len(complete) >= FEWEST_FINDINGS else ():
        for adjusted in (False, True):
            for name, other in (("kappa", "minority_share"), ("minority_share", "kappa")):
                x, y, third = (complete[column].to_numpy(float) for column in (name, outcome, other))
                variable = name + f"_adjusted_for_{other}" * adjusted + suffix
                rows.append((variable, *spearman(x, y, third if adjusted else None, seed), len(complete)))
    return pd.DataFrame(rows, columns=["variable", "rho", "low", "high", "p", "n"])


def _by_report(cohort: Cohort, trials: list[Trial], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The share of its findings that each report got right, and how that goes with its length."""
    right = pd.concat(pd.Series(trial.tested.right, trial.tested.answers.rows) for trial in trials)
    accuracy = right.groupby(level=0).mean()
    words = [text.lower().split() for text in cohort.reports["text"].iloc[accuracy.index]]
    table = ids_of(cohort.reports).iloc[accuracy.index]
    table = table.assign(accuracy=accuracy, words=list(map(len, words)), vocabulary=[len(set(own)) for own in words])
    sample, ranks, rows = bootstrap(cohort.groups[accuracy.index], seed), table.iloc[:, 2:].rank(), []
    for name in ("words", "vocabulary"):
        pair = ranks[["accuracy", name]].to_numpy().T
        spreads = np.array([np.cov(pair, fweights=draws[sample.patient], ddof=0) for draws in sample.draws])
        with np.errstate(invalid="ignore", divide="ignore"):
            rows.append((name, *interval(spreads[:, 0, 1] / np.sqrt(spreads[:, 0, 0] * spreads[:, 1, 1])), len(table)))
    return table.reset_index(drop=True), pd.DataFrame(rows, columns=["variable", "rho", "low", "high", "n"])


def _votes(ratings: Ratings) -> pd.DataFrame:
    report, code = ratings.counts.nonzero()
    columns = {"label": ratings.label.name, "report_id": ratings.ids[report]}
    return pd.DataFrame(
        columns | {"class": np.array(ratings.label.classes)[code], "votes": ratings.counts[report, code]}
    )


def _given_figures(table: Any) -> pd.DataFrame:
    figures = pd.DataFrame({"label": as_text(table[require_column(table, "label", "table")]).str.strip()})
    if (bad := (figures["label"].duplicated(keep=False) | (figures["label"] == "")).to_numpy()).any():
        raise InputError(f"The label is blank or repeats in {rows_of(table, bad)}. Give each finding one row.")
    for name, (low, high) in RANGES.items():
        column = table[require_column(table, name, "table")]
        numbers = as_numbers(as_text(column).str.replace(r"^(\s*-?0),(\d)", r"\1.\2", regex=True).rename(name), "")
        bad = np.ones(len(table), bool) if numbers is None else ((numbers < low) | (numbers > high)).to_numpy()
        if bad.any():
            raise InputError(
                f"{name} must be a number from {low} to {high}, and is not in {rows_of(table, bad)}. Correct it."
            )
        figures[name] = numbers
    return figures.reset_index(drop=True)
