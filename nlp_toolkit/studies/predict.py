"""`predict`: a labelled registry from a saved model."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.output import Output
from nlp_toolkit.data.reports import as_reports, in_blocks, known_values
from nlp_toolkit.data.saved import FILES, is_risk_model, model_folder
from nlp_toolkit.data.tables import Paths
from nlp_toolkit.data.writing import write_blocks
from nlp_toolkit.errors import InputError
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.explanation import ranked_sentences, support
from nlp_toolkit.models.fitted import Fitted, Reader
from nlp_toolkit.models.storage import ModelSet, load_models
from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.studies import by_patient as patients
from nlp_toolkit.studies.checkpoint import resumed_blocks
from nlp_toolkit.text.corpus import Corpus
from nlp_toolkit.text.redaction import identifier_spans, replace_spans

WEAK_EVIDENCE = 0.5  # log odds; less than this for a no is chance


def predict(
    study: Any,
    reports: pd.DataFrame | Sequence[pd.DataFrame],
    *,
    model: str | None = None,
    evidence: bool = False,
    known: Sequence[str] = (),
    by_patient: bool = False,
    date: str | None = None,
    day_first: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """One row per report, with `<label>`, `<label>_probability` and `<label>_review` for each label.

    `study` is a study's folder or the result of `train` or `risk`; for the last, `reports` are its tables. An empty
    report gets no answer, and is flagged. `evidence` adds the deciding sentence, redacted. `by_patient` gives one row
    per patient, with first dates from the column `date`.
    """
    saved = isinstance(study, str | os.PathLike)
    if is_risk_model(study) if saved else not isinstance(study.model, ModelSet):
        from nlp_toolkit.studies.risk_use import load_risk_models, predict_risk

        if evidence or by_patient:
            raise InputError(
                "--evidence and --by-patient are for text models, and this is a risk model. Leave them out."
            )
        return predict_risk(load_risk_models(study) if saved else study.model, reports, model)
    label = _Labeller(load_models(study) if saved else study.model, model, evidence, known, by_patient, date)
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
    """`predict` from file to file, in bounded memory and resumably. Counts the rows, the flagged and the empty."""
    label, counts = _Labeller(load_models(folder), **options), Counter[str]()
    settings = (hashlib.sha256((model_folder(folder) / FILES[0]).read_bytes()).digest(), options)

    def counting(blocks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for block in blocks:
            flags = [name for name in block.columns if name.endswith("_review") and name[:-7] in block]
            flagged, empty = block[flags].to_numpy().any(axis=1), block[flags[0][:-7]].isna()
            counts.update(rows=len(block), flagged=flagged.sum(), empty=empty.sum())
            yield block

    with resumed_blocks(label, paths, reading, settings, output.scratch, "Labelling reports", jobs, False) as blocks:
        rows = [patients.by_patient(blocks, label.chosen, day_first)] if label.by_patient else blocks()
        with output.draft() as draft:
            write_blocks(counting(rows), draft)
    return counts


class _Labeller:
    def __init__(
        self,
        models: ModelSet,
        model: str | None,
        evidence: bool,
        known: Sequence[str],
        by_patient: bool,
        date: str | None,
    ) -> None:
        if evidence and (models.rules.language != "en" or by_patient):
            raise InputError(
                "--evidence writes a redacted sentence for each report, so it needs English and no --by-patient. "
                "In Python, use explain()."
            )
        self.chosen, self.evidence, self.known = models.choose(model), evidence, known
        self.by_patient, self.date, self.read = by_patient, date, Reader(models.rules, self.chosen)

    def __call__(self, reports: pd.DataFrame) -> pd.DataFrame:
        columns: dict[str, Any] = {name: reports[name].array for name in ("report_id", "patient_id") if name in reports}
        columns |= {patients.DATE: patients.dates_of(reports, self.date).array} if self.by_patient else {}
        corpus, values = self.read(reports["text"].tolist()), known_values(reports, self.known) if self.evidence else []
        for fitted in self.chosen:
            _, probability, answer, review = fitted.answer(corpus)
            named = pd.array(answer, "Int8") if fitted.yes_no else pd.array(np.array(fitted.classes)[answer], "str")
            named[corpus.empty] = None
            shown = probability[:, 1] if len(fitted.reported) == 1 else confidence(probability, answer)
            columns[fitted.label] = named
            columns[f"{fitted.label}_probability"] = np.where(corpus.empty, np.nan, shown)
            columns[f"{fitted.label}_review"] = review.astype(np.int8)
            if self.evidence:
                columns[f"{fitted.label}_evidence"] = _deciding_sentences(fitted, corpus, answer, values)
        return pd.DataFrame(columns, index=reports.index)


def _deciding_sentences(fitted: Fitted, corpus: Corpus, answer: np.ndarray, known: list[list[str]]) -> list[str]:
    """Blank where nothing speaks for the answer, as when a finding is simply not mentioned."""
    best = ranked_sentences(corpus, support(fitted, corpus, answer)).drop_duplicates("report")
    negative = (answer[best["report"]] == 0) & fitted.yes_no
    best = best[best["weight"] > np.where(negative, WEAK_EVIDENCE, 0)]
    spans = corpus.derive(
        "identifiers",
        lambda: [identifier_spans(*report, None, None) for report in zip(corpus.texts, known, strict=True)],
    )
    sentences = [""] * len(corpus)
    for report, start, end in best[["report", "start", "end"]].itertuples(index=False):
        sentences[report] = " ".join(replace_spans(corpus.texts[report], spans[report], start, end).split())
    return sentences
