"""The words, tables and figures of `feasibility`'s page."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, label_points, panels, shortened, unit_square
from nlp_toolkit.report.curves import roc_points
from nlp_toolkit.report.page import (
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
from nlp_toolkit.stats.agreement import band
from nlp_toolkit.stats.correlation import EXACT_UP_TO, PERMUTATIONS
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.trials import Trial
from nlp_toolkit.workflows.agreement import page as agreement_page
from nlp_toolkit.workflows.train.page import software, text_methods

TITLE = "Feasibility of mining each finding"
FEWEST_FINDINGS, FEWEST_PATIENTS = 5, 5
GOOD_AUC, GOOD_KAPPA, ENOUGH_CASES, ENOUGH_SHARE = 0.95, 0.6, 50, 0.1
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
    lengths = " ".join(
        f"With {'word count' if row.variable == 'words' else 'vocabulary size'}, Spearman's correlation is "
        f"{in_words(row.rho, row.low, row.high)}."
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
    few = finding["minority_share"] < ENOUGH_SHARE if cases is None else cases < ENOUGH_CASES
    scarce = (
        "too few positives "
        f"({percent(finding['minority_share']) if cases is None else f'{cases:,} in the rarer class'})"
    )
    if np.isnan(finding["auc"]):
        return "not scored" + (f": {scarce}" if cases is not None else "")
    causes = [f"rater disagreement (kappa is {band(finding['kappa'])})"] * int(finding["kappa"] <= GOOD_KAPPA)
    causes += [scarce] * int(few)
    if finding["auc"] >= GOOD_AUC:
        return "mined well" + (f", despite {' and '.join(causes)}" if causes else "")
    if causes:
        return f"seems limited by {' and '.join(causes)}"
    if (
        not finding["kappa"] > GOOD_KAPPA
        or not finding.get("kappa_low", 1) > GOOD_KAPPA
        and finding["rated_twice"] < ENOUGH_CASES
    ):
        return "not limited by rarity; too few reports were rated twice to judge the raters"
    return "limited by neither raters nor rarity; read the reports that it gets wrong"


def _shared(figures: pd.DataFrame, correlations: pd.DataFrame) -> tuple[list[str], list[Section]]:
    complete = figures.dropna(subset=["auc", "kappa", "minority_share"])
    summary = [
        f"Across {row.n} findings, Spearman's correlation of AUC with {_title(row.variable)} is "
        + (
            "undefined, because one of them does not vary."
            if np.isnan(row.rho)
            else f"{in_words(row.rho, row.low, row.high)}, p {'= ' * (row.p >= 0.001)}{p_value(row.p)}."
        )
        for row in correlations.iloc[:2].itertuples()
    ] or [
        f"A correlation needs {FEWEST_FINDINGS} findings or more, and there "
        f"{'is' if len(complete) == 1 else 'are'} {counted(len(complete), 'finding')} with all figures. None "
        "is given."
    ]
    summary += [f"{row['label']}: AUC {number(row['auc'], 3)}; {limit(row)}." for _, row in figures.iterrows()]
    ties = "ties" in figures and figures["ties"].any()
    words = (
        f"The summary calls a finding mined well from AUC {GOOD_AUC}. It blames the raters at kappa "
        f"{GOOD_KAPPA} or less, "
        f"and rarity under {f'{ENOUGH_CASES} reports' if 'ties' in figures else percent(ENOUGH_SHARE)} in the "
        "rarer class."
    ) + " AUC counts tied reports; leaving them out flatters the findings that raters dispute." * int(ties)
    sections = [Section("Findings", [words, shown(_row(row, ties) for _, row in figures.iterrows())])]
    table = shown(
        {
            "AUC against": _title(row.variable),
            "Spearman's rho": in_cell(row.rho, row.low, row.high),
            "Permutation p": p_value(row.p),
        }
        for row in correlations.itertuples()
    )
    if len(complete):
        sections.append(Section("What goes with AUC", [table if len(table) else summary[0], _scatter(complete)]))
    return summary, sections


def _title(variable: str) -> str:
    return variable.replace("_without", ", without").replace("_adjusted", ", adjusted").replace("_", " ")


def _row(finding: pd.Series, ties: bool) -> dict[str, object]:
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
        row |= {"AUC without ties": cell("auc_without_ties")} if ties else {}
        row |= {
            f"{title} by fold{', without ties' * int(ties)}": plus_minus(finding[name], finding[f"{name}_sd"])
            for title, name in (("AUC", "fold_auc"), ("Accuracy", "fold_accuracy"))
        }
    return row


def _scatter(figures: pd.DataFrame) -> Chart:
    def draw(figure: Any) -> None:
        titles = {"kappa": "Fleiss' kappa", "minority_share": "Minority share"}
        for axes, (name, title) in zip(panels(figure, 1, 2, left=0.6, gap=0.75), titles.items(), strict=True):
            axes.plot(figures[name], figures["auc"], "o", color=COLOURS[0])
            axes.set(xlabel=title, ylabel="AUC")
            axes.margins(0.22, 0.08)
            label_points(axes, figures[name], figures["auc"], figures["label"])

    return Chart(
        "auc-by-finding", "Each finding's AUC against the raters' agreement and its rarity.", (WIDTH, 3.4), draw
    )


def _roc_panels(trials: list[Trial], design: Design) -> Chart:
    rows, grid = -(-len(trials) // 4), np.linspace(0, 1, 201)

    def draw(figure: Any) -> None:
        every = panels(figure, rows, 4)
        for axes, scored in zip(every, (trial.tested for trial in trials), strict=False):
            fold, probability = design.part[scored.answers.rows], scored.answers.probability
            truths = [
                (scored.codes[fold == k] == code, probability[fold == k, code])
                for k in design.parts
                for code in scored.names
            ]
            curves = np.array(
                [np.interp(grid, *roc_points(*pair)) for pair in truths if 0 < pair[0].sum() < len(pair[0])]
            )
            unit_square(axes, shortened(scored.label.name, 24), "1 − specificity", "Sensitivity")
            axes.plot([0, 1], [0, 1], **GUIDE)
            if len(curves):
                mean, spread = curves.mean(axis=0), curves.std(axis=0)
                axes.plot(np.r_[0, grid], np.r_[0, mean], color=COLOURS[0])
                axes.fill_between(
                    grid, (mean - spread).clip(0), (mean + spread).clip(0, 1), color=COLOURS[0], alpha=0.2, lw=0
                )
        for axes in every[len(trials) :]:
            axes.remove()

    return Chart("roc", "The mean ROC curve over the folds, ±1 SD, without tied reports.", (WIDTH, 1.9 * rows), draw)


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
