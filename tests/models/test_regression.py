import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from nlp_toolkit.features.ngrams import Ngrams, Ranking, tfidf, weighted
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.linear.regressions import FULL_GRID
from nlp_toolkit.models.linear.solver import Path
from nlp_toolkit.models.task import log_loss
from nlp_toolkit.privacy.training_corpus import training_corpus
from nlp_toolkit.text.language import load_rules


def test_tfidf_is_scikit_learns():
    random = np.random.default_rng(0)
    rows = np.arange(60)
    texts = [" ".join(random.choice(["mass", "cyst", "lung", "node", "scar", "2", "no"], 9)) for _ in rows]
    corpus = training_corpus(texts, load_rules())
    ranking = Ranking(corpus, Ngrams(3), rows[:40], rows)
    columns, idf = ranking.top(80, 3)
    theirs = TfidfVectorizer(
        token_pattern=r"\S+", ngram_range=(1, 3), vocabulary=term_names(corpus, Ngrams(3), columns)
    )
    ours = tfidf(corpus, Ngrams(3), rows[40:], ranking.terms.keys[columns], idf)
    assert np.allclose(ours.toarray(), theirs.fit(texts[:40]).transform(texts[40:]).toarray(), atol=1e-6)


@pytest.mark.parametrize(("l1", "longest"), [(True, 1), (True, 2), (True, 3), (True, 4), (False, 2)])
def test_every_fit_of_the_grid_reaches_scikit_learns_objective(reports, l1, longest):
    rows = np.arange(60)
    y = (reports["edema"][:60] == "1").to_numpy()
    ranking = Ranking(training_corpus(reports["text"][:60].tolist(), load_rules()), Ngrams(4), rows, rows)
    columns, idf = ranking.top(FULL_GRID.sizes[-1], longest)
    matrix = weighted(ranking.terms.select(rows, columns), idf)
    sizes = np.unique(np.minimum(FULL_GRID.sizes, len(columns)))
    path = Path(matrix.tocsc(), y, sizes, l1)
    for cost in FULL_GRID.costs:
        path.advance(cost, np.ones(len(sizes), bool))
        for size, weights, intercept in zip(sizes, path.weights, path.intercepts, strict=True):
            x = normalize(csr_matrix(matrix[:, :size]))
            solver = {"solver": "liblinear", "intercept_scaling": 1000} if l1 else {}  # which frees its intercept
            theirs = LogisticRegression(C=cost, l1_ratio=l1, tol=1e-8, max_iter=5000, random_state=0, **solver).fit(
                x, y
            )
            ours, reference = (
                cost * log_loss(x @ w + b, y).sum() + (abs(w).sum() if l1 else w @ w / 2)
                for w, b in ((weights[:size], intercept), (theirs.coef_[0], theirs.intercept_[0]))
            )
            assert ours == pytest.approx(reference, rel=1e-4)
