"""Which terms a model may know: none that is part of an identifier, and none that only one patient has."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nlp_toolkit.features.terms import Scheme, terms_of
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
IDENTIFIER_SHARE = 0.2  # a word found in identifiers this often is taken for one where it was missed, too


class Vocabulary(NamedTuple):
    columns: Array  # of the corpus's Terms
    occurrences: Array
    reports: Array


def allowed_terms(corpus: Corpus, scheme: Scheme, rows: Array, patients: Array) -> Vocabulary:
    """Judged on `rows` alone. A report whose patient is -1 (unknown) counts, but vouches for no term."""
    terms = terms_of(corpus, scheme)
    entries = (terms.bounds, terms.term, terms.times, terms.clean)
    occurrences, reports, shared = _tally(*entries, rows.astype(np.int64), patients, len(terms.keys))
    columns = np.flatnonzero(shared)
    if len(barred := _identifier_words(corpus, rows)):
        words = corpus.derive((scheme, "words"), lambda: scheme.words(corpus, terms.first, terms.last))
        is_barred = np.zeros(len(corpus.stems) + 1, bool)
        is_barred[barred] = True
        columns = columns[~is_barred[words[columns]].any(axis=1)]
    return Vocabulary(columns, occurrences[columns], reports[columns])


def term_names(corpus: Corpus, scheme: Scheme, columns: Array) -> list[str]:
    terms = terms_of(corpus, scheme)
    words = scheme.words(corpus, terms.first[columns], terms.last[columns])
    return [" ".join(stems).strip() for stems in np.append(corpus.stems, "")[words].tolist()]


def _identifier_words(corpus: Corpus, rows: Array) -> Array:
    def tabulate() -> tuple[Array, csr_array]:
        """Per report and suspect stem, how far its share in identifiers is above the limit."""
        suspects = np.unique(corpus.stem[corpus.identifier])
        tokens = np.flatnonzero(np.isin(corpus.stem, suspects, kind="table"))
        places = (corpus.report_of(tokens), suspects.searchsorted(corpus.stem[tokens]))
        return suspects, csr_array((corpus.identifier[tokens] - IDENTIFIER_SHARE, places), (len(corpus), len(suspects)))

    suspects, excess = corpus.derive("identifier words", tabulate)
    return suspects[np.bincount(rows, minlength=len(corpus)) @ excess > 1e-9]


@kernel()
def _tally(
    bounds: Array, term: Array, times: Array, clean: Array, rows: Array, patients: Array, size: int
) -> tuple[Array, ...]:
    occurrences, reports = np.zeros(size, np.int32), np.zeros(size, np.int32)
    seen_in, shared = np.full(size, -1, np.int32), np.zeros(size, np.bool_)
    for row in rows:
        patient = patients[row]
        for i in range(bounds[row], bounds[row + 1]):
            j = term[i]
            occurrences[j] += times[i]
            reports[j] += 1
            if clean[i] and patient >= 0:
                shared[j] |= seen_in[j] >= 0 and seen_in[j] != patient
                seen_in[j] = patient
    return occurrences, reports, shared
