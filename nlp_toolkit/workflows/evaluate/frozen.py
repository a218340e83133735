"""Saved text and risk models, in the one form that `evaluate` needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools
from nlp_toolkit.data.reports import as_reports, in_blocks
from nlp_toolkit.io.tables import find_column
from nlp_toolkit.models.fitted import Reader
from nlp_toolkit.models.review import Answers
from nlp_toolkit.models.storage import load_models
from nlp_toolkit.tabular.registry import load_risk_models
from nlp_toolkit.tabular.use import cases_for
from nlp_toolkit.text.language import Rules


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
    answer: Callable[[pd.DataFrame], tuple[Bools, list[Answers]]]  # the empty rows, and each label's answers
    rules: Rules | None = None  # of a text model


def text_models(folder: Path, reports: Any, model: str | None, labels: list[str]) -> Frozen:
    models = load_models(folder)
    reports = as_reports(reports)
    offered = models.choose(model, labels)
    in_file = [fitted for fitted in offered if labels or find_column(reports, fitted.label)]
    chosen = in_file or offered  # with none in the file, the first is asked for by name

    def answer(rows: pd.DataFrame) -> tuple[Bools, list[Answers]]:
        read = Reader(models.rules, chosen)
        empty: list[Bools] = []
        by_label: list[list[Answers]] = [[] for _ in chosen]
        for block in in_blocks(rows) or [rows]:
            corpus = read(block["text"].tolist())
            start = sum(map(len, empty))
            empty.append(corpus.empty)
            for fitted, blocks in zip(chosen, by_label, strict=True):
                answers = fitted.answer(corpus)
                blocks.append(answers._replace(rows=start + answers.rows))
        return np.concatenate(empty), [Answers.join(blocks) for blocks in by_label]

    skipped = [fitted.label for fitted in offered if fitted not in chosen]
    wanted = [Wanted(fitted.label, fitted.model, fitted.classes, fitted.has_positive) for fitted in chosen]
    return Frozen("report", reports, wanted, skipped, answer, models.rules)


def risk_models(folder: Path, tables: Any, model: str | None, labels: list[str]) -> Frozen:
    models = load_risk_models(folder)
    table, ids, counts = cases_for(models, tables)
    name = models.choose(model)
    table = table.assign(**ids, text=models.as_text(table))
    table.attrs = {"counts": counts}
    wanted = [Wanted(models.outcome, name, models.classes, has_positive=True)]
    return Frozen("case", table, wanted, [], lambda rows: (np.zeros(len(rows), bool), [models.answer(name, rows)]))
