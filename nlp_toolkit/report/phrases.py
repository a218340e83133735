"""The phrases that a linear model leans on most."""

import numpy as np
import pandas as pd

from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
SHOWN, SPELLINGS_READ = 8, 100


def phrase_table(fitted: list[Fitted], corpus: Corpus, patients: Array) -> pd.DataFrame | None:
    rows = []
    for model in (model for model in fitted if hasattr(model.scorer, "influence")):
        terms, weights = model.scorer.terms, model.scorer.influence()  # type: ignore[attr-defined]
        for head, column in enumerate(weights.T):
            order = np.argsort(-column, kind="stable")
            sides = {"Speaks for": order[column[order] > 0], "Speaks against": order[column[order] < 0][::-1]}
            row = {"Model": model.model} | (
                {} if model.yes_no else {"Class": model.classes[head if weights.shape[1] > 1 else 1]}
            )
            for side, best in sides.items():
                strong = best[:SHOWN][abs(column[best[:SHOWN]]) >= 0.02 * abs(column).max(initial=0)]
                row[side] = " · ".join(
                    " ".join(_spelling(corpus, patients, stem) for stem in terms[i].split()) for i in strong
                )
            rows.append(row)
    return pd.DataFrame(rows) if rows else None


def _spelling(corpus: Corpus, patients: Array, stem: str) -> str:
    """A stem as most patients' reports spell it. A spelling that only one patient has is never shown."""

    def index() -> tuple[dict[str, int], Array, Array]:
        order = np.argsort(corpus.stem, kind="stable")
        return (
            {stem: i for i, stem in enumerate(corpus.stems)},
            order,
            np.r_[0, np.bincount(corpus.stem, minlength=len(corpus.stems)).cumsum()],
        )

    numbers, order, bounds = corpus.derive("tokens by stem", index)
    if stem not in numbers:
        return stem
    tokens = order[bounds[numbers[stem]] : bounds[numbers[stem] + 1]]
    tokens = tokens[:: len(tokens) // SPELLINGS_READ + 1]
    tokens = tokens if corpus.suspect[tokens].all() else tokens[~corpus.suspect[tokens]]  # man, and not Manning
    users: dict[str, set[int]] = {}
    for token, report in zip(tokens, corpus.report_of(tokens), strict=True):
        if not corpus.identifier[token]:
            users.setdefault(corpus.texts[report][corpus.start[token] : corpus.end[token]].lower(), set()).add(
                patients[report]
            )
    best = max(users, key=lambda spelling: len(users[spelling]), default=stem)
    return best if len(users.get(best, ())) > 1 else stem
