"""Reports made ready for training: tokenised, with their identifiers marked and their patients numbered."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nlp_toolkit.arrays import Ints
from nlp_toolkit.privacy.names import Span
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.privacy.wordlists import could_identify
from nlp_toolkit.text.corpus import Corpus, Screen, build_corpus
from nlp_toolkit.text.language import Rules

TEMPLATE_COPIES = 4  # one patient's report is seldom exported this often


def training_corpus(
    texts: Sequence[str], rules: Rules, privacy: Privacy | None = None, known: Sequence[Sequence[str]] | None = None
) -> Corpus:
    """`known[i]` are values that identify the patient of text i."""
    find = (privacy or Privacy()).spans

    def identifiers(text: int) -> list[Span]:
        return find(texts[text], known[text] if known else ())

    screen = Screen(identifiers, is_suspect=partial(could_identify, language=rules.language))
    return build_corpus(texts, rules, screen)


def presumed_patients(same_text: Ints) -> Ints:
    """Without patient ids, copies of a text are one patient's, unless there are so many that it is a template."""
    is_template = np.bincount(same_text)[same_text] >= TEMPLATE_COPIES
    new_patient_each = len(same_text) + np.arange(len(same_text))
    return np.where(is_template, new_patient_each, same_text)
