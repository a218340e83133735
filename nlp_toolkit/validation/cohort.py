"""The labelled reports of a study, checked and tokenised once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import Label
from nlp_toolkit.data.reports import (
    as_reports,
    evident_patients,
    known_values,
    linked,
    patient_groups,
    text_fingerprints,
)
from nlp_toolkit.data.sources import Labelling, apart_from_model, read_labelling, unsettled
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import with_copies_together
from nlp_toolkit.io.tables import column_key, require_column, rows_of
from nlp_toolkit.models.task import MOST_UNLABELLED, Task, at_most
from nlp_toolkit.phrasing import listing
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.privacy.training_corpus import presumed_patients, training_corpus
from nlp_toolkit.settings.shared import CohortSettings
from nlp_toolkit.text.corpus import Corpus
from nlp_toolkit.text.language import assume_english, load_rules
from nlp_toolkit.validation.scarce import learnable
from nlp_toolkit.validation.splits import patients_per_class

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Cohort:
    reports: pd.DataFrame
    corpus: Corpus
    groups: Array  # reports that stay on one side of every split
    patients: Array
    labels: list[Label]
    keywords: dict[str, list[str]]
    counts: dict[str, int]
    no_patient: bool
    extra: dict[str, Labelling]  # the labels that also have guided or model-made values, which only train
    rated: Array  # reports that need a place in the split although they may have no label
    privacy: Privacy
    notes: list[str]  # what was left out, for the page
    left_out: dict[str, int]  # by label, the reports of classes that are too scarce

    @property
    def labelled(self) -> Array:
        return np.any([self.rated, *(label.codes >= 0 for label in self.labels)], axis=0)

    @property
    def train_only(self) -> Array:
        return np.any([np.zeros(len(self.groups)), *(one.train_only >= 0 for one in self.extra.values())], axis=0)

    def task(self, label: Label, train: Array, validation: Array, unseen: Array, seed: int) -> Task:
        """From masks over the reports. No report of a patient in `validation` or `unseen` is read in training."""
        known, barred = label.codes >= 0, np.isin(self.groups, self.groups[validation | unseen])
        extra = self.extra[label.name].train_only if label.name in self.extra else np.full(len(known), -1)
        only = (extra >= 0) & ~barred
        rows = train & known | only
        return Task(
            self.corpus,
            self.patients,
            replace(label, codes=np.where(only, extra, label.codes)),
            np.flatnonzero(rows),
            validation=np.flatnonzero(validation & known),
            unlabelled=np.flatnonzero(~barred & ~rows & ~self.corpus.empty),
            keywords=self.keywords.get(column_key(label.name), []),
            seed=seed,
            train_only=np.flatnonzero(only),
        )

    def require_patients(self, label: Label, among: Array, least: int, purpose: str, remedy: str) -> None:
        counts = patients_per_class(self.groups[among], label.codes[among], len(label.classes))
        if counts.min() < least:
            # A value that only one patient has may be a stray identifier, so it is located and not quoted.
            names = [
                f"class {name}" if label.yes_no or len(np.unique(self.groups[label.codes == code])) != 1
                else f"the class in {rows_of(self.reports, label.codes == code)}"
                for code, name in enumerate(label.classes)
            ]  # fmt: skip
            found = listing((f"{counts[code]} in {names[code]}" for code in np.argsort(counts, kind="stable")), 6)
            raise InputError(
                f"{label.name!r} has too few patients for {purpose}, which needs {least} in each class: "
                f"it has {found}. {remedy}"
            )


def prepare(
    reports: pd.DataFrame,
    labels: Sequence[str],
    settings: CohortSettings,
    *,
    rated: Array | None = None,
    positive: Mapping[str, str] | None = None,
    fewest_patients: int = 1,
    only_tested: Array | None = None,
) -> Cohort:
    """Classes are left out unless `fewest_patients` have them outside the reports that are `only_tested`."""
    reports = apart_from_model(as_reports(reports), labels)
    columns = dict.fromkeys(require_column(reports, name, "labels") for name in labels)
    if own := {"report_id", "patient_id", "text"} & set(columns):
        raise InputError(f"{own.pop()} cannot be a label. Choose another column with `labels`.")
    positives = {column_key(name): value for name, value in (positive or {}).items()}
    if unknown := set(positives) - set(map(column_key, columns)):
        raise InputError(f"`positive` names {unknown.pop()!r}, which is not a label. Correct it.")
    parsed = [read_labelling(reports, column) for column in columns]
    by_label = {column_key(name): list(words) for name, words in (settings.keywords or {}).items()}
    if unknown := set(by_label) - set(map(column_key, columns)):
        raise InputError(f"There are keywords for {unknown.pop()!r}, which is not a label. Correct `keywords`.")
    groups = patient_groups(reports, settings.no_patient)
    rules = load_rules(settings.language or assume_english(reports["text"]), settings.sections, settings.headings)

    rated = np.zeros(len(reports), bool) if rated is None else rated
    labelled = np.any([rated, *((one.people >= 0) | (one.model >= 0) for one in parsed)], axis=0)
    rows = np.union1d(np.flatnonzero(labelled), at_most(np.flatnonzero(~labelled), MOST_UNLABELLED, settings.seed))
    kept = reports.iloc[rows]
    privacy = Privacy.of(vars(settings))
    corpus = training_corpus(kept["text"].tolist(), rules, privacy, known_values(kept, privacy.known))
    declared = groups[rows]
    groups = with_copies_together(corpus, declared)
    patients = with_copies_together(corpus, _presumed_patients(kept)) if settings.no_patient else groups
    may_train = np.ones(len(rows), bool) if only_tested is None else ~np.isin(groups, groups[only_tested[rows]])
    parsed, notes, left_out = learnable(
        kept, list(columns), positives, corpus.empty, groups, may_train, fewest_patients, privacy
    )
    extra = {one.fair.name: one for one in parsed if (one.train_only >= 0).any() or (one.model >= 0).any()}
    for label in (one.fair for one in parsed):
        if (found := len(np.unique(label.codes[label.codes >= 0]))) < 2:
            if label.name in extra:
                raise InputError(
                    f"Guided and model-made labels cannot test a model, and the other labels of {label.name!r} have "
                    "fewer than two classes. Label more randomly drawn reports, as in review's random stream."
                )
            raise InputError(
                f"{label.name!r} has {'only one class' if found else 'no labels'} among the reports with text. "
                "A blank means unlabelled, so write 0 or No where the finding is absent."
            )
    usable = labelled[rows] & ~corpus.empty
    counts = reports.attrs.get("counts", {}) | {
        "Reports": len(reports),
        "Reports with no label": int((~labelled).sum()),
        "Labelled reports left out as empty" + " in the chosen sections" * bool(settings.sections): int(
            labelled.sum() - usable.sum()
        ),
        "Labelled reports used": int(usable.sum()),
        "Their distinct texts or patients" if settings.no_patient else "Their patients": len(
            np.unique(declared[usable])
        ),
        "Of those, joined to another because a report is a copy or nearly so": len(np.unique(declared[usable]))
        - len(np.unique(groups[usable])),
    }
    for name in columns:
        counts[f"Random reports with no label for {name}: unsure or disputed"] = unsettled(reports, name)
    for name, one in extra.items():
        guided = (one.train_only >= 0) & (one.people >= 0)
        counts[f"Guided labels of {name}, which only train"] = int(guided.sum())
        counts[f"Model-made labels of {name}, which only train"] = int(((one.train_only >= 0) & ~guided).sum())
    return Cohort(
        reports=kept,
        corpus=corpus,
        groups=groups,
        patients=patients,
        labels=[one.fair for one in parsed],
        keywords=by_label,
        counts=counts,
        no_patient=settings.no_patient,
        extra=extra,
        rated=rated[rows] & ~corpus.empty,
        privacy=privacy,
        notes=notes,
        left_out=left_out,
    )


def _presumed_patients(reports: pd.DataFrame) -> Array:
    same_text = pd.factorize(text_fingerprints(reports["text"]))[0]
    return linked(presumed_patients(same_text), evident_patients(reports))
