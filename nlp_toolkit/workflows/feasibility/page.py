"""The words, tables and figures of `feasibility`'s page."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Floats
from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, label_points, panels, shortened, unit_square
from nlp_toolkit.report.curves import roc_points
from nlp_toolkit.report.methods import software, text_methods
from nlp_toolkit.report.page import (
    SMALLEST_P,
    Section,
    counts_table,
    in_cell,
    in_words,
    number,
    p_value,
    percent,
    plus_minus,
    shown,
)
from nlp_toolkit.report.titles import METRIC_TITLES
from nlp_toolkit.stats.agreement import band
from nlp_toolkit.stats.correlation import EXACT_UP_TO, PERMUTATIONS
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.scored import Scored
from nlp_toolkit.validation.trials import Trial
from nlp_toolkit.workflows.agreement import page as agreement_page

TITLE = "Feasibility of mining each finding"
FEWEST_FINDINGS = 5  # with fewer, no rank correlation can reach p < 0.05
FEWEST_PATIENTS = 5  # in each class, for a finding to be cross-validated
# Rules of thumb for what holds a finding back.
GOOD_AUC = 0.95
GOOD_KAPPA = 0.6  # the top of Landis and Koch's "moderate"
ENOUGH_CASES = 50  # reports in the rarer class, or rated twice
ENOUGH_SHARE = 0.1  # in the rarer class, where the number of reports is not known
ROC_COLUMNS = 4  # panels across the page
ROC_GRID = np.linspace(0, 1, 201)  # the values of 1 − specificity at which the folds' curves are averaged
_METHODS = (
    "AUC was related to kappa and to minority share by Spearman's correlation, alone and each adjusted for the other, "
    f"with Bonett and Wright's intervals and permutation p-values (exact up to {EXACT_UP_TO} findings, and otherwise "
    f"from {PERMUTATIONS:,} permutations)."
)


def from_table(tables: dict[str, pd.DataFrame], seed: int) -> tuple[list[str], list[Section]]:
    summary, sections = _shared(tables["feasibility"], tables["correlations"])
    return summary, [
        *sections,
        Section("Methods", [f"The figures were supplied by the user. {_METHODS} {software(seed)}"]),
    ]


def describe(
    cohort: Cohort, design: Design, trials: list[Trial], tables: dict[str, pd.DataFrame], grid: bool, seed: int
) -> tuple[list[str], list[Section]]:
    summary, sections = _shared(tables["feasibility"], tables["correlations"])
    measures = {"words": "word count", "vocabulary": "vocabulary size"}
    lengths = " ".join(
        f"With {measures[row.variable]}, Spearman's correlation is {in_words(row.rho, row.low, row.high)}."
        for row in tables["length_correlations"].itertuples()
    )
    methods = (
        f"{agreement_page.METHODS} {text_methods(cohort, [trials[0].tested.model], grid)} {design.description} Tied "
        "reports never trained a model. For AUC they were scored as each of their leading classes in equal parts. "
        f"{_METHODS} {software(seed)}"
    )
    return summary, [
        Section("Data", [counts_table(cohort.counts)]),
        *sections,
        Section("ROC curves", [_roc_panels(trials, design)]),
        Section(
            "Report length",
            [
                f"A report's accuracy is the share of its findings that were right. {lengths}",
                _length_chart(tables["report_accuracy"]),
            ],
        ),
        Section("Methods", [methods]),
    ]


def limit(finding: pd.Series) -> str:
    """What seems to hold a finding back, by rules of thumb."""
    cases = finding.get("minority_reports")
    if cases is None:
        rare = finding["minority_share"] < ENOUGH_SHARE
        scarcity = f"too few positives ({percent(finding['minority_share'])})"
    else:
        rare = cases < ENOUGH_CASES
        scarcity = f"too few positives ({cases:,} in the rarer class)"
    if np.isnan(finding["auc"]):
        return "not scored" if cases is None else f"not scored: {scarcity}"
    causes = []
    if finding["kappa"] <= GOOD_KAPPA:
        causes.append(f"rater disagreement (kappa is {band(finding['kappa'])})")
    if rare:
        causes.append(scarcity)
    if finding["auc"] >= GOOD_AUC:
        return f"mined well, despite {' and '.join(causes)}" if causes else "mined well"
    if causes:
        return f"seems limited by {' and '.join(causes)}"
    if not _raters_clearly_agree(finding):
        return "not limited by rarity; too few reports were rated twice to judge the raters"
    return "limited by neither raters nor rarity; read the reports that it gets wrong"


def _raters_clearly_agree(finding: pd.Series) -> bool:
    """Kappa is good, and either its lower limit is too or it rests on enough reports."""
    if not finding["kappa"] > GOOD_KAPPA:  # or undefined
        return False
    return finding.get("kappa_low", 1) > GOOD_KAPPA or finding["rated_twice"] >= ENOUGH_CASES


def _shared(figures: pd.DataFrame, correlations: pd.DataFrame) -> tuple[list[str], list[Section]]:
    """What the page says whether the figures were computed or supplied."""
    complete = figures.dropna(subset=["auc", "kappa", "minority_share"])
    if len(correlations):
        summary = [_correlation_words(row) for row in correlations.iloc[:2].itertuples()]  # the unadjusted ones
    else:
        verb = "is" if len(complete) == 1 else "are"
        summary = [
            f"A correlation needs {FEWEST_FINDINGS} findings or more, and there {verb} "
            f"{counted(len(complete), 'finding')} with all figures. None is given."
        ]
    summary += [f"{row['label']}: AUC {number(row['auc'], 3)}; {limit(row)}." for _, row in figures.iterrows()]
    sections = [_findings_section(figures)]
    if len(complete):
        opening = _correlations_table(correlations) if len(correlations) else summary[0]
        sections.append(Section("What goes with AUC", [opening, _scatter(complete)]))
    return summary, sections


def _correlation_words(row: Any) -> str:
    opening = f"Across {row.n} findings, Spearman's correlation of AUC with {_title(row.variable)} is"
    if np.isnan(row.rho):
        return f"{opening} undefined, because one of them does not vary."
    equals = "= " if row.p >= SMALLEST_P else ""
    return f"{opening} {in_words(row.rho, row.low, row.high)}, p {equals}{p_value(row.p)}."


def _findings_section(figures: pd.DataFrame) -> Section:
    computed = "ties" in figures  # supplied figures have no counts
    has_ties = computed and figures["ties"].any()
    enough = f"{ENOUGH_CASES} reports" if computed else percent(ENOUGH_SHARE)
    words = (
        f"The summary calls a finding mined well from AUC {GOOD_AUC}. It blames the raters at kappa {GOOD_KAPPA} or "
        f"less, and rarity under {enough} in the rarer class."
    )
    if has_ties:
        words += " AUC counts tied reports; leaving them out flatters the findings that raters dispute."
    return Section("Findings", [words, shown(_row(row, has_ties) for _, row in figures.iterrows())])


def _correlations_table(correlations: pd.DataFrame) -> pd.DataFrame:
    return shown(
        {
            "AUC against": _title(row.variable),
            "Spearman's rho": in_cell(row.rho, row.low, row.high),
            "Permutation p": p_value(row.p),
        }
        for row in correlations.itertuples()
    )


def _title(variable: str) -> str:
    return variable.replace("_without", ", without").replace("_adjusted", ", adjusted").replace("_", " ")


def _row(finding: pd.Series, has_ties: bool) -> dict[str, object]:
    def cell(name: str) -> str:
        return in_cell(finding[name], finding.get(f"{name}_low", np.nan), finding.get(f"{name}_high", np.nan), 3)

    row = {
        "Finding": finding["label"],
        "AUC": cell("auc"),
        "Kappa": cell("kappa"),
        "Minority share": percent(finding["minority_share"]),
    }
    if "ties" in finding:
        row |= {"Reports": finding["reports"], "Rated twice": finding["rated_twice"], "Ties": finding["ties"]}
        if has_ties:
            row["AUC without ties"] = cell("auc_without_ties")
        by_fold = "by fold, without ties" if has_ties else "by fold"
        for metric in ("auc", "accuracy"):
            mean_and_spread = plus_minus(finding[f"fold_{metric}"], finding[f"fold_{metric}_sd"])
            row[f"{METRIC_TITLES[metric]} {by_fold}"] = mean_and_spread
    return row


def _scatter(figures: pd.DataFrame) -> Chart:
    def draw(figure: Any) -> None:
        titles = {"kappa": METRIC_TITLES["fleiss_kappa"], "minority_share": "Minority share"}
        for axes, (name, title) in zip(panels(figure, 1, 2, left=0.6, gap=0.75), titles.items(), strict=True):
            axes.plot(figures[name], figures["auc"], "o", color=COLOURS[0])
            axes.set(xlabel=title, ylabel="AUC")
            axes.margins(0.22, 0.08)
            label_points(axes, figures[name], figures["auc"], figures["label"])

    return Chart(
        "auc-by-finding", "Each finding's AUC against the raters' agreement and its rarity.", (WIDTH, 3.4), draw
    )


def _roc_panels(trials: list[Trial], design: Design) -> Chart:
    rows = ceil(len(trials) / ROC_COLUMNS)

    def draw(figure: Any) -> None:
        every = panels(figure, rows, ROC_COLUMNS)
        for axes, trial in zip(every, trials, strict=False):
            unit_square(axes, shortened(trial.tested.label.name, 24), "1 − specificity", "Sensitivity")
            axes.plot([0, 1], [0, 1], **GUIDE)
            curves = _fold_curves(trial.tested, design)
            if len(curves):
                mean = curves.mean(axis=0)
                spread = curves.std(axis=0)
                low = (mean - spread).clip(0)
                high = (mean + spread).clip(0, 1)
                axes.plot(np.r_[0, ROC_GRID], np.r_[0, mean], color=COLOURS[0])
                axes.fill_between(ROC_GRID, low, high, color=COLOURS[0], alpha=0.2, lw=0)
        for axes in every[len(trials) :]:
            axes.remove()

    return Chart("roc", "The mean ROC curve over the folds, ±1 SD, without tied reports.", (WIDTH, 1.9 * rows), draw)


def _fold_curves(scored: Scored, design: Design) -> Floats:
    """Sensitivity along ROC_GRID (columns), for each fold and class (rows) with reports on both sides."""
    fold_of_report = design.part[scored.answers.rows]
    curves = []
    for fold in design.parts:
        in_fold = fold_of_report == fold
        for code in scored.names:
            truth = scored.codes[in_fold] == code
            if truth.any() and not truth.all():
                false_alarms, sensitivity = roc_points(truth, scored.answers.probability[in_fold, code])
                curves.append(np.interp(ROC_GRID, false_alarms, sensitivity))
    return np.array(curves)


def _length_chart(reports: pd.DataFrame) -> Chart:
    def draw(figure: Any) -> None:
        titles = {"words": "Words in the report", "vocabulary": "Distinct words in the report"}
        for axes, (name, title) in zip(panels(figure, 1, 2, left=0.6, gap=0.75), titles.items(), strict=True):
            tenths = reports.groupby(np.ceil(10 * reports[name].rank(pct=True)))
            accuracy = tenths["accuracy"]
            axes.errorbar(
                tenths[name].median(), accuracy.mean(), accuracy.sem(), marker="o", color=COLOURS[0], elinewidth=0.6
            )
            axes.set(xlabel=title, ylabel="Accuracy")

    return Chart(
        "accuracy-by-length", "Mean accuracy, ±1 standard error, in each tenth of the reports.", (WIDTH, 2.2), draw
    )
