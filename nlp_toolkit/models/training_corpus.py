"""Reports made ready for training: tokenised, with their identifiers marked and their patients numbered."""

from collections.abc import Mapping, Sequence

import numpy as np

from nlp_toolkit.text.corpus import Corpus, build_corpus
from nlp_toolkit.text.language import Rules
from nlp_toolkit.text.redaction import identifier_spans

Array = np.ndarray
TEMPLATE_COPIES = 4


def training_corpus(
    texts: Sequence[str],
    rules: Rules,
    known: Sequence[Sequence[str]] | None = None,
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
) -> Corpus:
    """`known[i]` are values that identify the patient of text i."""
    return build_corpus(texts, rules, lambda i: identifier_spans(texts[i], known[i] if known else (), patterns, ner))


def presumed_patients(same_text: Array) -> Array:
    """Without patient ids, copies of a text are one patient's, unless there are so many that it is a template."""
    template = np.bincount(same_text)[same_text] >= TEMPLATE_COPIES
    return np.where(template, len(same_text) + np.arange(len(same_text)), same_text)
