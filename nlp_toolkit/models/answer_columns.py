"""The columns that `predict` writes for one label or outcome."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Ints
from nlp_toolkit.data.labels import YES_NO
from nlp_toolkit.data.sources import MODEL
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.review import REASON_NAMES, Answers, Reason


def answer_columns(
    name: str, classes: Sequence[str], has_positive: bool, answers: Answers, evidence: list[str] | None = None
) -> dict[str, Any]:
    """The probability is that of the positive class where there is one, and otherwise that of the answer."""
    empty = answers.reason == Reason.EMPTY
    answer = pd.array(answers.answer, "Int8") if tuple(classes) == YES_NO else _words(classes, answers.answer)
    answer[empty] = None
    is_finding = len(classes) == 2 and has_positive
    probability = answers.probability[:, 1] if is_finding else confidence(answers.probability, answers.answer)
    columns = {
        name: answer,
        Role.PROBABILITY.column(name): np.where(empty, np.nan, probability),
        Role.REVIEW.column(name): answers.review.astype(np.int8),
    }
    if evidence is not None:
        columns[Role.EVIDENCE.column(name)] = evidence
    columns[Role.REASON.column(name)] = _words(REASON_NAMES.tolist(), answers.reason)
    columns[Role.SOURCE.column(name)] = _words([MODEL], np.zeros_like(answers.reason))
    return columns


def _words(words: Sequence[str], codes: Ints) -> Any:
    """The word for each code, as a column of strings."""
    return pd.array(list(words), "str").take(codes)
