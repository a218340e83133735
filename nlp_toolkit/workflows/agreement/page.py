"""The words, tables and figure of `agreement`'s page."""

import re
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.ratings import Ratings
from nlp_toolkit.phrasing import counted
from nlp_toolkit.report.charts import COLOURS, GUIDE, WIDTH, Chart, panels, shortened
from nlp_toolkit.report.page import Section, in_cell, in_words, p_value, percent, shown
from nlp_toolkit.stats import agreement as statistics
from nlp_toolkit.stats.resampling import RESAMPLES
from nlp_toolkit.workflows.train.page import software

TITLES = {
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
    "raw_agreement": "Raw agreement",
}
MOST_SHOWN = 30  # raters or pairs on the page
METHODS = (
    "Fleiss' kappa was computed on the reports with two ratings or more, in Gwet's generalisation to unequal numbers "
    f"of raters, which equals Fleiss' own where numbers are equal. Its interval is from {RESAMPLES:,} Bayesian "
    "bootstrap resamples of those reports, and each limit allows for one more report that would move it outwards. "
    "The consensus was the class with the most votes; ties were listed for adjudication and left unlabelled."
)


def describe(
    found: list[Ratings], tables: dict[str, pd.DataFrame], level: str, seed: int
) -> tuple[list[str], list[Section]]:
    table = tables["agreement"]
    summary = [_finding(one, table[table["label"] == one.label.name].set_index("statistic")) for one in found]
    summary.append("consensus.csv holds the labels to train on. Ties are blank there, and are in adjudication.csv.")
    methods = (
        f"{METHODS} The same resamples gave the intervals of Krippendorff's alpha ({level}), Gwet's AC1 and "
        "raw agreement, the share of pairs of ratings that agree. Kappa was tested against chance by the method of "
        "Fleiss, Nee and Landis, and named by Landis and Koch's bands. Cohen's kappa has the interval of Fleiss, Cohen "
        "and Everitt, which was widened in the same way where reports were few. Its weights treat classes that are "
        f"numbers as those numbers, and others as equal steps. {software(seed)}"
    )
    raters = _rater_sections(tables["raters"], tables["pairs"], found)
    return summary, [*_overall_sections(found, table), *raters, Section("Methods", [methods])]


def page_names(raters: np.ndarray) -> list[str]:
    """A rater's name identifies a person, so the page shows only codes such as A or rater2."""
    codes = all(re.fullmatch(r"[A-Za-z]|(?:r|rater|reader|simulated)?[ _-]?\d{1,3}", name, re.I) for name in raters)
    return list(raters) if codes else [f"Rater {number}" for number in range(1, len(raters) + 1)]


def _finding(ratings: Ratings, own: pd.DataFrame) -> str:
    kappa = own.loc["fleiss_kappa"]
    raw = own.loc["raw_agreement", "estimate"]
    value = (
        kappa["note"]
        if np.isnan(kappa["estimate"])
        else f"{in_words(kappa.estimate, kappa.low, kappa.high, 3)}, {kappa['band']}"
    )
    return (
        f"{ratings.label.name}: Fleiss' kappa {value}. Raw agreement {percent(raw)} over "
        f"{counted(kappa['n_rated_twice'], 'report')} with two ratings or more; the consensus has "
        f"{counted(int(ratings.tied.sum()), 'tie')}."
    )


def _overall_sections(found: list[Ratings], table: pd.DataFrame) -> list[Section]:
    data = shown(
        {
            "Label": one.label.name,
            "Ratings": len(one.report),
            "Raters": len(np.unique(one.rater)),
            "Reports rated": int(one.rated.sum()),
            "Rated once only": int((one.counts.sum(axis=1) == 1).sum()),
            "Unrated": int((~one.rated).sum()),
            "Ties": int(one.tied.sum()),
        }
        for one in found
    )
    kappas = table[table["statistic"] == "fleiss_kappa"]
    figures = shown(
        {"Label": kappa.label, "Band": kappa.band, "p": p_value(kappa.p)}
        | {
            TITLES[row.statistic]: in_cell(row.estimate, row.low, row.high, 3)
            for row in table[table["label"] == kappa.label].itertuples()
        }
        | ({"Note": kappa.note} if kappas["note"].any() else {})
        for kappa in kappas.itertuples()
    )

    def draw(figure: Any) -> None:
        (axes,) = panels(figure, 1, 1, left=1.8)
        places = np.arange(len(kappas))[::-1]
        axes.hlines(places, kappas["low"], kappas["high"], color=COLOURS[0])
        axes.plot(kappas["estimate"], places, "o", color=COLOURS[0])
        for top, name in statistics.BANDS.items():
            axes.axvline(min(top, 1) - 0.2, **GUIDE)
            axes.text(min(top, 1) - 0.1, 1, name, ha="center", va="bottom", transform=axes.get_xaxis_transform())
        axes.set_yticks(places, map(shortened, kappas["label"]))
        axes.set(
            xlabel="Fleiss' kappa",
            xlim=(min(0, kappas["low"].min(), kappas["estimate"].min()) - 0.02, 1.02),
            ylim=(-0.7, len(kappas) - 0.3),
        )

    chart = Chart("agreement", "Fleiss' kappa with its 95% interval.", (WIDTH, 0.9 + 0.2 * min(len(kappas), 100)), draw)
    words = "Where one class is rare, kappa can be low although raters mostly agree. AC1 is less affected by that."
    return [Section("Data", [data]), Section("Agreement", [words, figures, chart])]


def _rater_sections(raters: pd.DataFrame, pairs: pd.DataFrame, found: list[Ratings]) -> list[Section]:
    name = dict(zip(found[0].raters, page_names(found[0].raters), strict=True))

    def busiest(table: pd.DataFrame, rows: list[str], columns: list[str]) -> pd.DataFrame:
        """A row for each rater or pair with the most ratings, and a column for each label."""
        groups = table.groupby(rows, sort=False)
        return shown(
            {"Rater": " and ".join(name[who] for who in own[rows].iloc[0]), "Reports, at most": own["n"].max()}
            | {
                ", ".join(str(getattr(row, column)) for column in columns): in_cell(row.kappa, row.low, row.high)
                for row in own.itertuples()
            }
            for _, own in table.merge(groups["n"].max().nlargest(MOST_SHOWN).index.to_frame(index=False)).groupby(
                rows, sort=False
            )
        )

    weighted = pairs["weights"].nunique() > 1
    unordered = any(not one.ordered and len(one.label.classes) > 2 for one in found)
    return [
        Section(
            "Each rater against the rest",
            [
                f"Cohen's kappa against another rater of the same reports, for up to {MOST_SHOWN} raters. raters.csv "
                "has them all, with their names.",
                busiest(raters, ["rater"], ["label"]),
            ],
        ),
        Section(
            "Pairs of raters",
            [
                f"Cohen's kappa for up to {MOST_SHOWN} pairs; pairs.csv has them all. A dash means that both used one "
                "and the same class." + " Weighted kappa needs the classes' order, which was not given." * unordered,
                busiest(pairs, ["first", "second"], ["label", "weights"] if weighted else ["label"]),
            ],
        ),
    ]
