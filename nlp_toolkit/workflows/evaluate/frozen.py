"""Saved text and risk models, in the one form that `evaluate` needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.data.reports import as_reports, in_blocks
from nlp_toolkit.io.tables import find_column
from nlp_toolkit.models.fitted import Reader
from nlp_toolkit.models.review import Answers
from nlp_toolkit.models.storage import load_models
from nlp_toolkit.tabular.registry import load_risk_models
from nlp_toolkit.tabular.use import cases_for
from nlp_toolkit.text.language import Rules

Array = np.ndarray


class Wanted(NamedTuple):
    label: str
    model: str
    classes: list[str]
    has_positive: bool


class Frozen(NamedTuple):
    """Saved models and the rows to score them on. `text` is what tells a row that was trained on."""

    noun: str
    table: pd.DataFrame
    wanted: list[Wanted]
    skipped: list[str]
    answer: Callable[[pd.DataFrame], tuple[Array, list[Answers]]]  # the empty rows, and each label's answers
    rules: Rules | None = None  # of a text model


def text_models(folder: Path, reports: Any, model: str | None, labels: list[str]) -> Frozen:
    models, reports = load_models(folder), as_reports(reports)
    offered = models.choose(model, labels)
    fitted = [one for one in offered if labels or find_column(reports, one.label)] or offered

    def answer(rows: pd.DataFrame) -> tuple[Array, list[Answers]]:
        read = Reader(models.rules, fitted)
        parts = [
            (corpus.empty, [one.answer(corpus) for one in fitted])
            for corpus in (read(block["text"].tolist()) for block in in_blocks(rows) or [rows])
        ]
        empty, answers = zip(*parts, strict=True)
        whole = (Answers(*map(np.concatenate, zip(*own, strict=True))) for own in zip(*answers, strict=True))
        return np.concatenate(empty), [own._replace(rows=np.arange(len(rows))) for own in whole]

    skipped = [one.label for one in offered if one not in fitted]
    wanted = [Wanted(one.label, one.model, one.classes, one.has_positive) for one in fitted]
    return Frozen("report", reports, wanted, skipped, answer, models.rules)


def risk_models(folder: Path, tables: Any, model: str | None, labels: list[str]) -> Frozen:
    models = load_risk_models(folder)
    (table, ids, counts), name = cases_for(models, tables), models.choose(model)
    table = table.assign(**ids, text=models.as_text(table))
    table.attrs = {"counts": counts}
    wanted = [Wanted(models.outcome, name, models.classes, has_positive=True)]
    return Frozen("case", table, wanted, [], lambda rows: (np.zeros(len(rows), bool), [models.answer(name, rows)]))
