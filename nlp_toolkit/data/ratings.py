"""Several raters' labels, as one row per rating or one column per rater."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_categories
from nlp_toolkit.data.labels import Label, match_label, parse_label
from nlp_toolkit.data.sources import GUIDED, MODEL, RANDOM, source_of
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, require_column, rows_of

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Ratings:
    """One label's ratings. `report` and `rater` index `ids` and `raters`; `label.codes` are what was said."""

    label: Label
    ids: Array
    raters: Array
    report: Array
    rater: Array
    ordered: bool
    source: Array  # how each report was drawn, where the file says

    @cached_property
    def counts(self) -> Array:
        counts = np.zeros((len(self.ids), len(self.label.classes)), np.int64)
        np.add.at(counts, (self.report, self.label.codes), 1)
        return counts

    def without_guided(self) -> "Ratings":
        """Guided reports were picked for being hard or positive. If there are no others, they stay."""
        fair = self.source[self.report] != GUIDED
        if fair.all() or not fair.any():
            return self
        label = replace(self.label, codes=self.label.codes[fair])
        return replace(self, label=label, report=self.report[fair], rater=self.rater[fair])

    @property
    def rated(self) -> Array:
        return self.counts.sum(axis=1) > 0

    @property
    def leading(self) -> Array:
        """For each report, the classes with the most votes."""
        return (self.counts == self.counts.max(axis=1, keepdims=True)) & self.rated[:, None]

    @property
    def tied(self) -> Array:
        return self.leading.sum(axis=1) > 1

    @property
    def consensus(self) -> Array:
        """The class with the most votes, or "" for a tie."""
        return np.where(self.rated & ~self.tied, np.array(self.label.classes)[self.counts.argmax(axis=1)], "")


def read_ratings(
    table: pd.DataFrame, id: str | None, rater: str | None, labels: Sequence[str], order: Sequence[str] = ()
) -> list[Ratings]:
    """Without `rater`, every column but the id is a rater, and a single entry of `labels` names the finding."""
    id = require_column(table, id or "report_id", "id")
    if (blank := (as_text(table[id]).str.strip() == "").to_numpy()).any():
        raise InputError(f"The id is blank in {rows_of(table, blank)}. Fill it in, or remove the row.")
    table = table.assign(**{id: as_text(table[id]).str.strip()})
    if rater is None:
        table, rater, labels = _one_row_per_rating(table, id, labels), "\0rater", labels or ["rating"]
    elif not labels:
        raise InputError("`rater` needs the columns that were rated. Name them with `labels`.")
    rater = require_column(table, rater, "rater")
    names = as_text(table[rater]).str.strip().replace("", None)
    names = names.groupby(names.str.casefold().to_numpy()).transform("first")
    if names.isna().any():
        raise InputError(f"The rater is blank in {rows_of(table, names.isna().to_numpy())}. Fill it in.")
    (report, ids), (who, raters) = (pd.factorize(values.to_numpy()) for values in (table[id], names))
    found = []
    for column in dict.fromkeys(require_column(table, name, "labels") for name in labels):
        if column in (id, rater):
            raise InputError(f"{column!r} is the id or the rater, and cannot be a label too. Correct `labels`.")
        label = parse_label(table[column], column)
        if order and not label.yes_no:
            label = match_label(table[column], column, tuple(order))
        given = label.codes >= 0
        if not given.any():
            raise InputError(f"{column!r} has no ratings. Choose another column with `labels`.")
        if (twice := pd.DataFrame({0: report, 1: who, 2: given}).duplicated(keep=False).to_numpy() & given).any():
            raise InputError(f"One rater rates the same report twice in {rows_of(table, twice)}. Keep one rating.")
        ordered = bool(order) or all(re.search(r"\d", name) for name in label.classes)
        source, drawn = np.full(len(ids), "", dtype=object), source_of(table, column).to_numpy()
        for kind in (GUIDED, RANDOM, MODEL):  # a consensus that a model had a part in is the model's
            source[report[given & (drawn == kind)]] = kind
        label = replace(label, codes=label.codes[given])
        found.append(Ratings(label, ids, raters, report[given], who[given], ordered, source))
    return found


def consensus_table(ratings: list[Ratings]) -> pd.DataFrame:
    table = pd.DataFrame({"report_id": ratings[0].ids})
    for one in ratings:
        table[one.label.name] = one.consensus
        if any(one.source):
            table[f"{one.label.name}_source"] = one.source
    return table


def adjudication_table(ratings: list[Ratings]) -> pd.DataFrame:
    rows = [
        (one.ids[report], one.label.name, "; ".join(f"{one.label.classes[k]}: {votes[k]}" for k in votes.nonzero()[0]))
        for one in ratings
        for report, votes in zip(np.flatnonzero(one.tied), one.counts[one.tied], strict=True)
    ]
    return pd.DataFrame(rows, columns=["report_id", "label", "votes"])


def _one_row_per_rating(table: pd.DataFrame, id: str, labels: Sequence[str]) -> pd.DataFrame:
    long_form = "If each row is one rating, give `rater` and `labels`."
    raters = table.columns.drop(id)
    if (twice := table[id].duplicated(keep=False).to_numpy()).any():
        raise InputError(f"Ids repeat in {rows_of(table, twice)}. {long_form}")
    if len(raters) < 2 or len(labels) > 1:
        raise InputError(f"One column per rater needs two raters or more, and holds one label. {long_form}")
    seen = {name: set(as_categories(table[name]).dropna().str.casefold()) for name in raters}
    for name, own in seen.items():
        others = set().union(*(values for other, values in seen.items() if other != name))
        if len(own - others) > max(5, len(own & others)):
            raise InputError(f"{name!r} does not look like a rater: few others use its values. Remove it. {long_form}")
    name = labels[0] if labels else "rating"
    return pd.concat(pd.DataFrame({id: table[id], "\0rater": str(who), name: as_text(table[who])}) for who in raters)
