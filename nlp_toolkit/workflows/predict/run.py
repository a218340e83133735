"""`predict`: a labelled registry from a saved model."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.reports import as_reports, in_blocks
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.output import Output
from nlp_toolkit.io.saved import is_risk_model, model_checksum
from nlp_toolkit.io.tables import Paths
from nlp_toolkit.io.writing import write_blocks
from nlp_toolkit.models.answer_columns import answer_columns
from nlp_toolkit.models.fitted import Fitted, Reader
from nlp_toolkit.models.storage import ModelSet, load_models
from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.workflows.checkpoint import resumed_blocks
from nlp_toolkit.workflows.predict import by_patient as patients


def predict(
    study: Any,
    reports: pd.DataFrame | Sequence[pd.DataFrame],
    *,
    model: str | None = None,
    evidence: bool = False,
    known: str | Sequence[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    by_patient: bool = False,
    date: str | None = None,
    day_first: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """One row per report, with each label's answer and its `_probability`, `_review`, `_reason` and `_source`.

    `study` is a study's folder, a fitted `ReportClassifier`, or the result of `train` or `risk`; for the last,
    `reports` are its tables. An empty report gets no answer, and is flagged. `evidence` adds the deciding sentence,
    redacted with the study's privacy settings and any that are given here. `by_patient` gives one row per patient,
    with first dates from the column `date`.
    """
    models = _models_of(study)
    if not isinstance(models, ModelSet):
        from nlp_toolkit.tabular.use import predict_risk

        if evidence or by_patient:
            raise InputError(
                "`evidence` and `by_patient` are for text models, and this is a risk model. Leave them out."
            )
        return predict_risk(models, reports, model)
    label = _Labeller.of(models, model, evidence, by_patient, date, known=known, patterns=patterns, ner=ner)
    blocks = list(run_jobs(label, in_blocks(as_reports(reports)), "Labelling reports", scheduler or jobs))
    return patients.by_patient(lambda: blocks, label.chosen, day_first) if by_patient else pd.concat(blocks)


def predict_file(
    folder: Path,
    paths: Paths,
    output: Output,
    reading: dict[str, Any],
    jobs: Workers,
    day_first: bool | None,
    **options: Any,
) -> Counter[str]:
    """`predict` from file to file, in bounded memory and resumably. Counts the rows, and those flagged by reason."""
    label = _Labeller.of(load_models(folder), **options)
    settings = (model_checksum(folder), label.privacy, options)
    counts = Counter[str]()

    def counting(blocks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for block in blocks:
            counts.update(count_flags(block))
            yield block

    with resumed_blocks(label, paths, reading, settings, output.scratch, "Labelling reports", jobs, False) as blocks:
        rows = [patients.by_patient(blocks, label.chosen, day_first)] if label.by_patient else blocks()
        with output.draft() as draft:
            write_blocks(counting(rows), draft)
    return counts


def count_flags(table: pd.DataFrame) -> Counter[str]:
    """Of `predict`'s output: its rows, those flagged for any label, and those that are empty or unlike training."""
    answers = [name.removesuffix("_reason") for name in table.columns if name.endswith("_reason")]
    reasons = [table[f"{name}_reason"] for name in answers if f"{name}_review" in table]
    counts = Counter(rows=len(table), flagged=int(np.any([reason != "" for reason in reasons], axis=0).sum()))
    for kind in ("empty", "unlike training"):
        counts[kind] = int(np.any([reason == kind for reason in reasons], axis=0).sum())
    return counts


def _models_of(study: Any) -> Any:
    """A `ModelSet`, or risk models."""
    if isinstance(study, str | os.PathLike):
        if not is_risk_model(study):
            return load_models(study)
        from nlp_toolkit.tabular.registry import load_risk_models

        return load_risk_models(study)
    if hasattr(study, "as_model_set"):
        return study.as_model_set()
    if hasattr(study, "tables") and study.model is not None:
        return study.model
    raise InputError("study must be a study's folder, a fitted ReportClassifier, or the result of train or risk.")


@dataclass(eq=False)
class _Labeller:
    read: Reader
    chosen: list[Fitted]
    by_patient: bool
    date: str | None
    privacy: Privacy | None  # for evidence, if that is wanted

    @classmethod
    def of(
        cls, models: ModelSet, model: str | None, evidence: bool, by_patient: bool, date: str | None, **privacy: Any
    ) -> "_Labeller":
        if evidence and (models.rules.language != "en" or by_patient):
            raise InputError(
                "`evidence` writes a redacted sentence for each report, so it needs English and no `by_patient`. "
                "In Python, use explain()."
            )
        chosen = models.choose(model)
        settings = models.full_privacy(Privacy.of(privacy)) if evidence else None
        return cls(Reader(models.rules, chosen), chosen, by_patient, date, settings)

    def __call__(self, reports: pd.DataFrame) -> pd.DataFrame:
        corpus = self.read(reports["text"].tolist())
        answers = [fitted.answer(corpus) for fitted in self.chosen]
        if self.by_patient:
            return patients.report_facts(reports, self.date, self.chosen, answers)
        evidence: Sequence[list[str] | None] = [None] * len(answers)
        if self.privacy is not None:
            from nlp_toolkit.workflows.predict.evidence import deciding_sentences

            evidence = deciding_sentences(reports, corpus, self.chosen, answers, self.privacy)
        columns = {name: reports[name].array for name in ("report_id", "patient_id") if name in reports}
        for fitted, own, sentences in zip(self.chosen, answers, evidence, strict=True):
            columns |= answer_columns(fitted.label, fitted.classes, fitted.has_positive, own, sentences)
        return pd.DataFrame(columns, index=reports.index)
