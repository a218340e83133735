"""`predict`: a labelled registry from a saved model."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import YES_NO
from nlp_toolkit.data.reports import as_reports, known_values
from nlp_toolkit.errors import InputError
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.explanation import ranked_sentences, support
from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.models.storage import load_models
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.text.corpus import BLOCK, Corpus, build_corpus
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.redaction import identifier_spans, replace_spans


def predict(
    study: str | os.PathLike[str] | Any,
    reports: pd.DataFrame,
    *,
    model: str | None = None,
    evidence: bool = False,
    known: Sequence[str] = (),
    jobs: int | None = None,
) -> pd.DataFrame:
    """One row per report, with `<label>`, `<label>_probability` and `<label>_review` for each label.

    `study` is a study's folder or the result of `train`. An empty report gets no answer, and is flagged.
    `evidence` adds the deciding sentence, redacted.
    """
    models = load_models(study) if isinstance(study, str | os.PathLike) else study.model
    chosen, reports = models.choose(model), as_reports(reports)
    if evidence and models.rules.language != "en":
        raise InputError(
            "--evidence writes redacted sentences, and redaction is English only. In Python, use explain()."
        )

    def label_block(start: int) -> pd.DataFrame:
        return label_reports(models.rules, chosen, reports.iloc[start : start + BLOCK], evidence, known)

    return pd.concat(run_jobs(label_block, range(0, len(reports), BLOCK), "Labelling reports", jobs))


def label_reports(
    rules: Rules, chosen: list[Fitted], reports: pd.DataFrame, evidence: bool, known: Sequence[str]
) -> pd.DataFrame:
    corpus = build_corpus(reports["text"].tolist(), rules)
    columns: dict[str, Any] = {name: reports[name].array for name in ("report_id", "patient_id") if name in reports}
    values = known_values(reports, known) if evidence else []
    for fitted in chosen:
        _, probability, answer, review = fitted.answer(corpus)
        named = (
            pd.array(answer, "Int8")
            if tuple(fitted.classes) == YES_NO
            else pd.array(np.array(fitted.classes)[answer], "str")
        )
        named[corpus.empty] = None
        shown = probability[:, 1] if len(fitted.classes) == 2 else confidence(probability, answer)
        columns[fitted.label] = named
        columns[f"{fitted.label}_probability"] = np.where(corpus.empty, np.nan, shown)
        columns[f"{fitted.label}_review"] = review.astype(np.int8)
        if evidence:
            columns[f"{fitted.label}_evidence"] = _deciding_sentences(fitted, corpus, answer, values)
    return pd.DataFrame(columns, index=reports.index)


def _deciding_sentences(fitted: Fitted, corpus: Corpus, answer: np.ndarray, known: list[list[str]]) -> list[str]:
    """Blank where nothing speaks for the answer, as when a finding is simply not mentioned."""
    best = ranked_sentences(corpus, support(fitted, corpus, answer)).drop_duplicates("report").query("weight > 0")
    spans = corpus.derive(
        "identifiers",
        lambda: [identifier_spans(*report, None, None) for report in zip(corpus.texts, known, strict=True)],
    )
    sentences = [""] * len(corpus)
    for report, start, end in best[["report", "start", "end"]].itertuples(index=False):
        sentences[report] = " ".join(replace_spans(corpus.texts[report], spans[report], start, end).split())
    return sentences
