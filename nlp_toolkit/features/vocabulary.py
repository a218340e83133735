"""Which terms a model may know: none that only one patient has, and none with a word that may identify a person."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nlp_toolkit.features.terms import Scheme, terms_of
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
IDENTIFIER_SHARE = 0.2  # a word found in identifiers this often is taken for one where it was missed, too
FEWEST_FOR_UNKNOWN_WORD = 10  # patients; in fewer, a word that no dictionary has is taken for a name


class Vocabulary(NamedTuple):
    columns: Array  # of the corpus's Terms
    occurrences: Array
    reports: Array
    patients: Array


def allowed_terms(corpus: Corpus, scheme: Scheme, rows: Array, patients: Array) -> Vocabulary:
    """Judged on `rows` alone. A report whose patient is -1 (unknown) counts, but vouches for no term."""
    terms = terms_of(corpus, scheme)
    entries = (terms.bounds, terms.term, terms.times, terms.clean)
    by_patient = rows[np.argsort(patients[rows], kind="stable")].astype(np.int64)
    occurrences, reports, sharing = _tally(*entries, by_patient, patients, len(terms.keys))
    columns = np.flatnonzero(sharing > 1)
    barred = np.r_[_identifier_words(corpus, rows), _rare_unknown_words(corpus, rows, patients)]
    if len(barred):
        words = corpus.derive((scheme, "words"), lambda: scheme.words(corpus, terms.first, terms.last))
        is_barred = np.zeros(len(corpus.stems) + 1, bool)
        is_barred[barred] = True
        columns = columns[~is_barred[words[columns]].any(axis=1)]
    return Vocabulary(columns, occurrences[columns], reports[columns], sharing[columns])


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


def _rare_unknown_words(corpus: Corpus, rows: Array, patients: Array) -> Array:
    """The stems that few patients have, and that are never written as an ordinary word."""

    def tabulate() -> tuple[Array, csr_array, csr_array]:
        """Per report and suspect stem, how often it is there, and how often as an ordinary word."""
        suspects = np.unique(corpus.stem[corpus.suspect])
        tokens = np.flatnonzero(np.isin(corpus.stem, suspects, kind="table"))
        places = (corpus.report_of(tokens), suspects.searchsorted(corpus.stem[tokens]))
        shape = (len(corpus), len(suspects))
        plainly = (~corpus.suspect[tokens]).astype(float)
        return suspects, csr_array((np.ones(len(tokens)), places), shape), csr_array((plainly, places), shape)

    suspects, found, found_plainly = corpus.derive("unknown words", tabulate)
    known = rows[patients[rows] >= 0]
    reports_of_patient = csr_array((np.ones(len(known)), (patients[known], known)), (patients.max() + 2, len(corpus)))
    sharing = np.bincount((reports_of_patient @ found).indices, minlength=len(suspects))
    never_ordinary = np.bincount(rows, minlength=len(corpus)) @ found_plainly == 0
    return suspects[never_ordinary & (sharing < FEWEST_FOR_UNKNOWN_WORD)]


@kernel()
def _tally(
    bounds: Array, term: Array, times: Array, clean: Array, rows: Array, patients: Array, size: int
) -> tuple[Array, ...]:
    """For each term its occurrences, reports and patients. `rows` are in order of patient."""
    occurrences = np.zeros(size, np.int32)
    reports = np.zeros(size, np.int32)
    sharing = np.zeros(size, np.int32)
    last_patient = np.full(size, -1, np.int32)
    for row in rows:
        patient = patients[row]
        for i in range(bounds[row], bounds[row + 1]):
            j = term[i]
            occurrences[j] += times[i]
            reports[j] += 1
            if clean[i] and patient > last_patient[j]:
                sharing[j] += 1
                last_patient[j] = patient
    return occurrences, reports, sharing
