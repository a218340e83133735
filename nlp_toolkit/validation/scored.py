"""A model's answers beside the truth, and the tables that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import pandas as pd

from nlp_toolkit.arrays import Bools, Ints, Strings
from nlp_toolkit.data.labels import Label
from nlp_toolkit.models.review import Answers
from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.stats.comparison import (
    accuracy_difference,
    auc_difference,
    benjamini_hochberg,
)
from nlp_toolkit.stats.metrics import metric_table
from nlp_toolkit.stats.resampling import Bootstrap, bootstrap

COMPARISON_COLUMNS = ["label", "model", "reference", "metric", "test", "difference", "low", "high", "p"]


@dataclass(eq=False)
class Scored:
    """One model's answers for one label, on the reports of one split."""

    label: Label
    model: str
    split: str
    answers: Answers
    groups: Ints  # per report of the study
    seed: int

    @property
    def codes(self) -> Ints:
        """The true class of each report that was answered."""
        return self.label.codes[self.answers.rows]

    @property
    def right(self) -> Bools:
        return self.answers.answer == self.codes

    @property
    def names(self) -> dict[int, str]:
        return self.label.reported

    @property
    def sample(self) -> Bootstrap:
        """The same for every model scored on the same reports, which is what pairs them."""
        return bootstrap(self.groups[self.answers.rows], self.seed)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        answers = self.answers
        table = metric_table(self.label.name, self.names, self.codes, answers.probability, answers.answer, self.sample)
        table.insert(1, "model", self.model)
        table.insert(2, "split", self.split)
        return table

    @cached_property
    def _figures(self) -> dict[tuple[str, str], tuple[float, float, float]]:
        return {(row.label, row.metric): (row.estimate, row.low, row.high) for row in self.metrics.itertuples()}

    def figure(self, metric: str, name: str | None = None) -> tuple[float, float, float]:
        """A metric and its interval, for the label or for one of `names`."""
        return self._figures[name or self.label.name, metric]

    def predictions(self, reports: pd.DataFrame, part: Strings | None = None) -> pd.DataFrame:
        """A row for each report and reported class. `part` names each report's fold, in place of the split."""
        rows = self.answers.rows
        split = self.split if part is None else part[rows]
        ids = ids_of(reports).iloc[rows]
        tables = []
        for code, name in self.names.items():
            truth = (self.codes == code).astype(int)
            probability = self.answers.probability[:, code]
            tables.append(ids.assign(split=split, label=name, model=self.model, truth=truth, probability=probability))
        return pd.concat(tables)


def ids_of(reports: pd.DataFrame) -> pd.DataFrame:
    """Where there is no patient column, each report is its own patient."""
    ids = {"report_id": reports["report_id"], "patient_id": reports.get("patient_id", reports["report_id"])}
    return pd.DataFrame(ids).reset_index(drop=True)


def compare(scored: list[Scored], reference: str) -> pd.DataFrame:
    """Each model against the reference. Each metric's p-values are one family for Benjamini-Hochberg."""
    rows = []
    for base in scored:
        if base.model != reference:
            continue
        sample = base.sample
        for other in scored:
            if other.label is not base.label or other is base:
                continue
            compared = (base.label.name, other.model, reference)
            probabilities = (other.answers.probability, base.answers.probability)
            test, difference = auc_difference(base.codes, *probabilities, list(base.names), sample)
            rows.append((*compared, "auc", test, *difference))
            test, difference = accuracy_difference(other.right, base.right, sample)
            rows.append((*compared, "accuracy", test, *difference))
    table = pd.DataFrame(rows, columns=COMPARISON_COLUMNS)
    families = table.groupby("metric")["p"]
    return table.assign(p_adjusted=families.transform(lambda family: benjamini_hochberg(family.to_numpy())))


def all_metrics(scored: list[Scored], jobs: Workers) -> pd.DataFrame:
    """Work out the `metrics` of each in parallel, and stack them."""
    tables = list(run_jobs(attrgetter("metrics"), scored, "Resampling patients", jobs))
    for result, table in zip(scored, tables, strict=True):
        result.metrics = table  # a worker process fills only the cache of its own copy
    return pd.concat(tables, ignore_index=True)
