"""Leave out the classes and labels that too few patients have, so that the rest of a study can run."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.data.sources import Labelling, model_column, read_labelling
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, column_key
from nlp_toolkit.phrasing import counted
from nlp_toolkit.privacy.personal import names_people, personal_values
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.validation.splits import patients_per_class

Array = np.ndarray


class Learnable(NamedTuple):
    labellings: list[Labelling]
    notes: list[str]  # for the page
    left_out: dict[str, int]  # by label, the reports of its scarce classes


def learnable(
    reports: pd.DataFrame,
    labels: list[str],
    positive: Mapping[str, str],
    empty: Array,
    groups: Array,
    may_train: Array,
    fewest: int,
    privacy: Privacy,
) -> Learnable:
    """A class needs `fewest` patients with a label that may test. If no label has two such, all are kept."""
    everything = np.arange(len(reports))
    whole = [read_labelling(reports, name).take(everything, empty) for name in labels]
    found = Learnable([], [], {})
    for labelling in whole:
        label = labelling.fair
        if names_people(label.classes):
            raise InputError(f"The classes of {label.name!r} are people's names, which no model may hold. Recode them.")
        patients = patients_per_class(groups[may_train], label.codes[may_train], len(label.classes))
        scarce = np.flatnonzero(patients < fewest)
        if len(label.classes) - len(scarce) < 2:
            found.notes.append(f"{label.name} was left out, because it lacks two classes of {fewest} patients each.")
            continue
        table = _without(reports, labelling, scarce)
        chosen = positive.get(column_key(label.name))
        found.labellings.append(read_labelling(table, label.name, chosen).take(everything, empty))
        if len(scarce):
            found.left_out[label.name] = int(np.isin(label.codes, scarce).sum())
            found.notes.append(_note(labelling, scarce, groups, fewest, privacy))
    return found if found.labellings else Learnable(whole, [], {})


def _without(reports: pd.DataFrame, labelling: Labelling, scarce: Array) -> pd.DataFrame:
    name = labelling.fair.name
    codes = {name: labelling.people, model_column(reports, name): labelling.model}
    # An empty report has lost its code, and must lose its value too.
    blanked = {
        column: as_text(reports[column]).mask(np.isin(own, [*scarce, -1]), "")
        for column, own in codes.items()
        if column
    }
    return reports.assign(**blanked)


def _note(labelling: Labelling, scarce: Array, groups: Array, fewest: int, privacy: Privacy) -> str:
    """A value that one patient has may be a stray identifier, so it is counted and not quoted."""
    label = labelling.fair
    personal = personal_values(label.classes, privacy)
    parts = []
    for code in scarce:
        members = (labelling.people == code) | (labelling.model == code)
        hidden = label.classes[code] in personal or len(np.unique(groups[members])) < 2
        parts.append(f"{'a value' if hidden else label.classes[code]} ({counted(int(members.sum()), 'report')})")
    return (
        f"{label.name}: left out for having fewer than {fewest} patients to learn from: {', '.join(parts)}. The "
        "figures do not count those reports, and predict gives any like them another class."
    )
