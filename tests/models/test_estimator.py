"""ReportClassifier as scikit-learn's users expect it."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.metrics import accuracy_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted, validate_data

import nlp_toolkit as nt

ON_PURPOSE = {
    "check_supervised_y_2d": "a one-column table of labels is taken without a warning",
}


class SpeltOut(nt.ReportClassifier):
    """scikit-learn skips its checks for an estimator of text. Here each row of their numbers becomes a report."""

    def fit(self, X, y):
        return super().fit(self._reports(X, reset=True), y)

    def predict(self, X):
        check_is_fitted(self)
        return super().predict(self._reports(X))

    def predict_proba(self, X):
        check_is_fitted(self)
        return super().predict_proba(self._reports(X))

    def score(self, X, y):
        return super().score(self._reports(X), y)

    def _reports(self, X, reset=False):
        rows = validate_data(self, X, reset=reset).astype(float)
        return [". ".join(f"f{place} {round(2 * value) + 50}" for place, value in enumerate(row)) for row in rows]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = False
        tags.input_tags.two_d_array = True
        return tags


@parametrize_with_checks([SpeltOut()], expected_failed_checks=lambda _: ON_PURPOSE)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_loaded_classifier_refits_as_it_was_made(reports, tmp_path):
    options = {
        "seed": 7,
        "keywords": ["swelling"],
        "sections": ["findings"],
        "headings": {"findings": ["seen"]},
        "review_accuracy": 0.9,
    }
    model = nt.ReportClassifier(**options).fit(reports["text"][:99], reports["edema"][:99])
    model.save(tmp_path)
    loaded = nt.load(tmp_path)
    assert loaded.get_params() == model.get_params()
    again = clone(loaded).fit(reports["text"][:99], reports["edema"][:99])
    assert np.array_equal(again.predict_proba(reports["text"]), model.predict_proba(reports["text"]))


def test_predict_takes_a_classifier_and_one_known_column(trained, reports):
    named = reports[:3].assign(text="Marked edema is seen near zinlox.", ward="zinlox")
    table = nt.predict(nt.load(trained, "edema"), named, evidence=True, known="ward")
    assert table["edema_evidence"].tolist() == ["Marked edema is seen near [NAME]."] * 3
    assert nt.redact_reports(named, known="ward")["text"].tolist() == table["edema_evidence"].tolist()
    with pytest.raises(nt.InputError, match="study must be"):
        nt.predict(reports, reports)


def test_score_counts_an_empty_report_as_wrong(trained, reports):
    model = nt.load(trained, "edema")
    y = reports["edema"].astype(int)
    assert model.score(reports["text"], y) == pytest.approx(accuracy_score(y, model.predict(reports["text"])))
    assert model.score(["Marked edema is seen.", "", "No edema."], [1, 0, None]) == 0.5


def test_a_matrix_is_not_taken_for_reports():
    with pytest.raises(nt.InputError, match="list or column of reports"):
        nt.ReportClassifier().fit(csr_array(np.eye(4)), [0, 1, 0, 1])
