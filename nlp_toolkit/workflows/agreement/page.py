"""The words, tables and figure of `agreement`'s page."""

import re
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Strings
from nlp_toolkit.data.ratings import Ratings
from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, panels, shortened
from nlp_toolkit.report.methods import software
from nlp_toolkit.report.page import Section, in_cell, in_words, p_value, percent, shown
from nlp_toolkit.report.titles import METRIC_TITLES
from nlp_toolkit.stats import agreement as statistics
from nlp_toolkit.stats.cohen import ENOUGH_REPORTS
from nlp_toolkit.stats.resampling import RESAMPLES

MOST_SHOWN = 30  # raters or pairs on the page
TALLEST = 100  # rows; a figure with more grows no taller
BAND_WIDTH = 0.2  # of each of Landis and Koch's bands
_RATER_CODE = re.compile(r"[A-Za-z]|(?:r|rater|reader|simulated)?[ _-]?\d{1,3}", re.IGNORECASE)

# These describe stats/agreement.py and stats/cohen.py, and must change with them.
METHODS = (
    "Fleiss' kappa, with its chance agreement, was computed on the reports with two ratings or more, in Gwet's "
    "generalisation to unequal numbers of raters, which equals Fleiss' own where numbers are equal. Its 95% interval "
    f"is from the percentiles of {RESAMPLES:,} Bayesian bootstrap resamples of those reports, with one unseen report "
    "added: for the lower limit one that splits the raters, and for the upper one that they all put in the rarest "
    "class. The consensus was the class with the most votes; ties were listed for adjudication and left unlabelled."
)
_COHEN_METHODS = (
    f"Cohen's kappa has the interval of Fleiss, Cohen and Everitt. With under {ENOUGH_REPORTS} disagreements, or under "
    f"{ENOUGH_REPORTS} agreements outside the commonest class, it was widened to take in the lower limit with one more "
    "disagreement and the upper limit with one more agreement on the rarest class. Its weights treat classes that are "
    "numbers as those numbers, unless they were given in another order, and others as equal steps."
)


def describe(
    found: list[Ratings], tables: dict[str, pd.DataFrame], level: str, seed: int
) -> tuple[list[str], list[Section]]:
    table = tables["agreement"]
    summary = [_finding(ratings, table) for ratings in found]
    summary.append("consensus.csv holds the labels to train on. Ties are blank there, and are in adjudication.csv.")
    methods = (
        f"{METHODS} The same resamples gave the intervals of Krippendorff's alpha ({level}), Gwet's AC1 and "
        "raw agreement, the share of pairs of ratings that agree. Kappa was tested against chance by the method of "
        f"Fleiss, Nee and Landis, and named by Landis and Koch's bands. {_COHEN_METHODS} {software(seed)}"
    )
    return summary, [
        Section("Data", [shown(map(_counts, found))]),
        _agreement_section(table),
        *_rater_sections(tables["raters"], tables["pairs"], found),
        Section("Methods", [methods]),
    ]


def page_names(raters: Strings) -> list[str]:
    """A rater's name identifies a person, so the page shows only codes such as A or rater2."""
    if all(_RATER_CODE.fullmatch(name) for name in raters):
        return list(raters)
    return [f"Rater {number}" for number in range(1, len(raters) + 1)]


def _finding(ratings: Ratings, table: pd.DataFrame) -> str:
    figures = table[table["label"] == ratings.label.name].set_index("statistic")
    kappa = figures.loc["fleiss_kappa"]
    raw = figures.loc["raw_agreement", "estimate"]
    if np.isnan(kappa["estimate"]):
        value = kappa["note"]
    else:
        value = f"{in_words(kappa.estimate, kappa.low, kappa.high, 3)}, {kappa['band']}"
    return (
        f"{ratings.label.name}: Fleiss' kappa {value}. Raw agreement {percent(raw)} over "
        f"{counted(kappa['n_rated_twice'], 'report')} with two ratings or more; the consensus has "
        f"{counted(int(ratings.tied.sum()), 'tie')}."
    )


def _counts(ratings: Ratings) -> dict[str, object]:
    return {
        "Label": ratings.label.name,
        "Ratings": len(ratings.report),
        "Raters": len(np.unique(ratings.rater)),
        "Reports rated": int(ratings.rated.sum()),
        "Rated once only": int((ratings.counts.sum(axis=1) == 1).sum()),
        "Unrated": int((~ratings.rated).sum()),
        "Ties": int(ratings.tied.sum()),
    }


def _agreement_section(table: pd.DataFrame) -> Section:
    kappas = table[table["statistic"] == "fleiss_kappa"]
    rows = []
    for kappa in kappas.itertuples():
        cells = {"Label": kappa.label, "Band": kappa.band, "p": p_value(kappa.p)}
        for row in table[table["label"] == kappa.label].itertuples():
            cells[METRIC_TITLES[row.statistic]] = in_cell(row.estimate, row.low, row.high, 3)
        if kappas["note"].any():
            cells["Note"] = kappa.note
        rows.append(cells)
    words = "Where one class is rare, kappa can be low although raters mostly agree. AC1 is less affected by that."
    return Section("Agreement", [words, shown(rows), _chart(kappas)])


def _chart(kappas: pd.DataFrame) -> Chart:
    def draw(figure: Any) -> None:
        (axes,) = panels(figure, 1, 1, left=1.8)
        places = np.arange(len(kappas))[::-1]
        axes.hlines(places, kappas["low"], kappas["high"], color=COLOURS[0])
        axes.plot(kappas["estimate"], places, "o", color=COLOURS[0])
        for limit, name in statistics.BANDS.items():
            top = min(limit, 1)
            axes.axvline(top - BAND_WIDTH, **GUIDE)
            axes.text(top - BAND_WIDTH / 2, 1, name, ha="center", va="bottom", transform=axes.get_xaxis_transform())
        axes.set_yticks(places, map(shortened, kappas["label"]))
        lowest = min(0, kappas["low"].min(), kappas["estimate"].min())
        axes.set(xlabel=METRIC_TITLES["fleiss_kappa"], xlim=(lowest - 0.02, 1.02), ylim=(-0.7, len(kappas) - 0.3))

    height = 0.9 + 0.2 * min(len(kappas), TALLEST)
    return Chart("agreement", "Fleiss' kappa with its 95% interval.", (WIDTH, height), draw)


def _rater_sections(raters: pd.DataFrame, pairs: pd.DataFrame, found: list[Ratings]) -> list[Section]:
    shown_as = dict(zip(found[0].raters, page_names(found[0].raters), strict=True))
    rater_words = (
        f"Cohen's kappa against another rater of the same reports, for up to {MOST_SHOWN} raters. raters.csv "
        "has them all, with their names."
    )
    pair_words = (
        f"Cohen's kappa for up to {MOST_SHOWN} pairs; pairs.csv has them all. A dash means that both used one "
        "and the same class."
    )
    if any(not ratings.ordered and len(ratings.label.classes) > 2 for ratings in found):
        pair_words += " Weighted kappa needs the classes' order, which was not given."
    pair_headings = ["label", "weights"] if pairs["weights"].nunique() > 1 else ["label"]
    return [
        Section("Each rater against the rest", [rater_words, _busiest(raters, ["rater"], ["label"], shown_as)]),
        Section("Pairs of raters", [pair_words, _busiest(pairs, ["first", "second"], pair_headings, shown_as)]),
    ]


def _busiest(table: pd.DataFrame, who: list[str], headings: list[str], shown_as: dict[str, str]) -> pd.DataFrame:
    """A row for each rater or pair (`who`) with the most ratings, and a column for each value of `headings`."""
    most_rated = table.groupby(who, sort=False)["n"].max().nlargest(MOST_SHOWN)
    busiest = table.merge(most_rated.index.to_frame(index=False))
    rows = []
    for names, kappas in busiest.groupby(who, sort=False):
        cells = {"Rater": " and ".join(shown_as[name] for name in names), "Reports, at most": kappas["n"].max()}
        for row in kappas.itertuples():
            title = ", ".join(str(getattr(row, heading)) for heading in headings)
            cells[title] = in_cell(row.kappa, row.low, row.high)
        rows.append(cells)
    return shown(rows)
