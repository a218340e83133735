"""Every text model behind scikit-learn's estimator contract."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.data.labels import match_label, parse_label, value_keys
from nlp_toolkit.data.reports import text_fingerprints
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import with_copies_together
from nlp_toolkit.io.tables import as_text
from nlp_toolkit.models.explanation import Explanation, explain
from nlp_toolkit.models.fitted import Reader, fit_model
from nlp_toolkit.models.registry import DEFAULT_ACCURACY, DEFAULT_MODEL, check_model
from nlp_toolkit.models.storage import ModelSet, load_models
from nlp_toolkit.models.task import MOST_UNLABELLED, Task, at_most
from nlp_toolkit.phrasing import listing
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.privacy.training_corpus import presumed_patients, training_corpus
from nlp_toolkit.text.corpus import as_texts
from nlp_toolkit.text.language import load_rules, own_headings

MOST_FRACTIONAL_CLASSES = 10  # a scale may have half points


class ReportClassifier(ClassifierMixin, BaseEstimator):
    """A calibrated classifier of raw report texts, tuned by cross-validation inside `fit`.

    Parameters
    ----------
    model : str, default "phrase"
        phrase, logistic, lasso, mlp, textminer, cnn, lstm, gru, or a model from an installed package.
    language : str, default "en"
        The reports' language: en, de, es, fr or nl.
    seed : int, default 0
        The same seed and data give the same model.
    keywords : sequence of str, optional
        Words for the finding, besides its name.
    sections : sequence of str, optional
        Read only these sections of each report.
    headings : mapping of str to sequence of str, optional
        For a section, a site's own headings.
    grid : bool, default False
        Tune lasso over the published 140 settings.
    review_accuracy : float, default 0.95
        The accuracy to aim at among the answers that are not flagged for review.
    patterns : mapping of str to str, optional
        Regular expressions for further identifiers to keep out of the model, as in `find_identifiers`.
    ner : str, optional
        A spaCy pipeline that finds further names, as in `find_identifiers`.

    Attributes
    ----------
    classes_ : ndarray
        The classes as `y` spelled them, sorted.
    threshold_ : float
        Of two classes, the probability from which the answer is the positive one.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> reports, _ = nt.synthetic_reports(60)
    >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
    >>> classifier.classes_.tolist()
    [0, 1]
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        language: str = "en",
        seed: int = 0,
        keywords: Sequence[str] = (),
        sections: Sequence[str] = (),
        headings: Mapping[str, Sequence[str]] | None = None,
        grid: bool = False,
        review_accuracy: float = DEFAULT_ACCURACY,
        patterns: Mapping[str, str] | None = None,
        ner: str | None = None,
    ) -> None:
        self.model = model
        self.language = language
        self.seed = seed
        self.keywords = keywords
        self.sections = sections
        self.headings = headings
        self.grid = grid
        self.review_accuracy = review_accuracy
        self.patterns = patterns
        self.ner = ner

    def fit(self, texts: Any, y: Any, groups: Any = None, unlabelled: Any = None) -> Self:
        """Tune, train and calibrate the model.

        Parameters
        ----------
        texts : sequence of str
            The reports.
        y : array-like
            Each report's class, missing or blank where it is unlabelled. A Series' name names the finding.
        groups : array-like, optional
            Each report's patient. Tuning keeps a patient's reports together.
        unlabelled : sequence of str, optional
            Further reports, from which phrase learns topics.

        Returns
        -------
        ReportClassifier
            This classifier, fitted.

        Examples
        --------
        >>> import nlp_toolkit as nt
        >>> reports, _ = nt.synthetic_reports(60)
        >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
        >>> 0 < classifier.threshold_ < 1
        True
        """
        model = check_model(self.model)
        rules = load_rules(self.language, self.sections, self.headings)
        texts = as_texts(texts)
        column = _column(y, "y")
        _check_training_data(len(texts), column, groups)
        label = parse_label(column, str(column.name or ""))
        extra = as_texts(() if unlabelled is None else unlabelled)
        extra = [extra[row] for row in at_most(np.arange(len(extra)), MOST_UNLABELLED, self.seed)]
        patients = _patients(texts, extra, groups)

        privacy = Privacy.of(self.get_params())
        corpus = training_corpus(texts + extra, rules, privacy)
        codes = np.r_[label.codes, np.full(len(extra), -1)]
        codes[corpus.empty] = -1
        found = len(np.unique(codes[codes >= 0]))
        if found < 2:
            raise InputError(
                f"y must have two classes or more among reports with text, and has {found} class. Label more."
            )
        task = Task(
            corpus=corpus,
            patients=with_copies_together(corpus, patients),
            label=replace(label, codes=codes),
            rows=np.flatnonzero(codes >= 0),
            unlabelled=np.flatnonzero((codes < 0) & ~corpus.empty),
            keywords=[self.keywords] if isinstance(self.keywords, str) else list(self.keywords or ()),
            seed=self.seed,
            grid=self.grid,
        )
        fitted, _ = fit_model(model, task, self.review_accuracy)
        values = [_usual_spelling(column[label.codes == code]) for code in range(len(label.classes))]
        return self._adopt(ModelSet(rules, [replace(fitted, values=values)], privacy))

    def predict_proba(self, texts: Any) -> Floats:
        """The calibrated probability of each class.

        Parameters
        ----------
        texts : sequence of str
            The reports.

        Returns
        -------
        ndarray of shape (reports, classes)
            One column for each of `classes_`. An empty report gets the classes' shares in training.

        Examples
        --------
        >>> import nlp_toolkit as nt
        >>> reports, _ = nt.synthetic_reports(60)
        >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
        >>> classifier.predict_proba(["There is marked edema."]).shape
        (1, 2)
        """
        check_is_fitted(self)
        corpus = self._read(as_texts(texts))
        probability = np.where(corpus.empty[:, None], self.fitted_.shares, self.fitted_.answer(corpus).probability)
        return probability[:, self._order]

    def predict(self, texts: Any) -> NDArray[Any]:
        """The class of each report.

        Parameters
        ----------
        texts : sequence of str
            The reports.

        Returns
        -------
        ndarray of shape (reports,)
            Of two classes, the positive one from `threshold_` up. An empty report gets None, never a class.

        Examples
        --------
        >>> import nlp_toolkit as nt
        >>> reports, _ = nt.synthetic_reports(60)
        >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
        >>> classifier.predict(["There is marked edema.", ""]).tolist()
        [1, None]
        """
        check_is_fitted(self)
        corpus = self._read(as_texts(texts))
        class_of_code = self.classes_[np.argsort(self._order)]
        answers = class_of_code[self.fitted_.answer(corpus).answer]
        return np.where(corpus.empty, np.array(None), answers) if corpus.empty.any() else answers

    def score(self, texts: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the reports that have a label.

        Parameters
        ----------
        texts : sequence of str
            The reports.
        y : array-like
            Each report's class, missing or blank where it is unlabelled.
        sample_weight : array-like, optional
            How much each report counts.

        Returns
        -------
        float
            The share of right answers. An empty report has no answer, and so counts as wrong.

        Examples
        --------
        >>> import nlp_toolkit as nt
        >>> reports, _ = nt.synthetic_reports(60)
        >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
        >>> new, _ = nt.synthetic_reports(30, seed=1)
        >>> classifier.score(new["text"], new["edema"]) > 0.7
        True
        """
        check_is_fitted(self)
        corpus = self._read(as_texts(texts))
        column = _column(y, "y")
        truth = match_label(column, "y", tuple(self.fitted_.classes), strict=False).codes
        labelled = value_keys(column).notna().to_numpy()
        if len(truth) != len(corpus) or not labelled.any():
            raise InputError(f"y must have one value for each of the {len(corpus)} texts, and not only blanks.")
        right = (self.fitted_.answer(corpus).answer == truth) & ~corpus.empty
        weights = np.ones(len(right)) if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(right[labelled], weights=weights[labelled]))

    def explain(self, text: str, most: int = 10) -> Explanation:
        """The sentences and phrases that weigh most in the answer, for phrase, lasso and logistic.

        Parameters
        ----------
        text : str
            One report.
        most : int, default 10
            The most sentences to give, and the most phrases.

        Returns
        -------
        Explanation
            The `answer`, its `probability`, and `sentences` and `phrases` as spans of `text` with their weights.

        Examples
        --------
        >>> import nlp_toolkit as nt
        >>> reports, _ = nt.synthetic_reports(60)
        >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
        >>> classifier.explain("There is marked edema.").sentences[0].text
        'There is marked edema.'
        """
        check_is_fitted(self)
        if not isinstance(text, str):
            raise InputError(f"text must be one report as a string, not {type(text).__name__}.")
        return explain(self.fitted_, self._read([text]), most)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a folder that `nt.load` and the `predict` command read.

        Parameters
        ----------
        path : str or path
            A new folder, or that of a saved model to replace.

        Examples
        --------
        >>> import nlp_toolkit as nt
        >>> reports, _ = nt.synthetic_reports(60)
        >>> classifier = nt.ReportClassifier().fit(reports["text"], reports["edema"], groups=reports["patient_id"])
        >>> classifier.save("edema-model")  # doctest: +SKIP
        """
        self.as_model_set().save(path)

    def as_model_set(self) -> ModelSet:
        """As a study would hold it."""
        check_is_fitted(self)
        return replace(self._models, fitted=[replace(self.fitted_, label=self.fitted_.label or "label")])

    def _adopt(self, models: ModelSet) -> Self:
        (fitted,) = models.fitted
        values = pd.Series(fitted.values).to_numpy()
        self._models = models
        self._order = np.argsort(values.astype(str) if values.dtype == object else values)
        self._read = Reader(models.rules, [fitted])
        self.rules_ = models.rules
        self.fitted_ = fitted
        self.classes_ = values[self._order]
        self.threshold_ = fitted.calibration.threshold
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def load(path: str | PathLike[str], label: str | None = None, model: str | None = None) -> ReportClassifier:
    """Open a saved classifier, or one label's from a study's folder. Loading runs no code from the folder.

    Parameters
    ----------
    path : str or path
        The folder that `ReportClassifier.save` or a study wrote.
    label : str, optional
        Which label, if the study has several.
    model : str, optional
        Which of the study's models. By default, the best in validation.

    Returns
    -------
    ReportClassifier
        Fitted, and ready to predict.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> classifier = nt.load("results", label="edema")  # doctest: +SKIP
    >>> classifier.predict(["There is marked edema."]).tolist()  # doctest: +SKIP
    [1]
    """
    models = load_models(path)
    fitted, *others = models.choose(model, [label] if label else None)
    if others:
        names = listing([fitted.label, *(other.label for other in others)], 60)
        raise InputError(f"This study has several labels. Choose one with `label`: {names}.")
    classifier = ReportClassifier(
        model=fitted.model,
        language=models.rules.language,
        sections=models.rules.sections,
        headings=own_headings(models.rules) or None,
        patterns=models.privacy.patterns or None,
        ner=models.privacy.ner,
        **fitted.parameters,
    )
    return classifier._adopt(replace(models, fitted=[fitted]))


def _check_training_data(texts: int, y: pd.Series, groups: Any) -> None:
    for name, values in {"y": y, "groups": groups}.items():
        if values is not None and len(values) != texts:
            raise InputError(f"{name} must have one value for each of the {texts} texts, not {len(values)}.")
    if y.dtype.kind == "f" and y[y % 1 > 0].nunique() > MOST_FRACTIONAL_CLASSES:
        raise InputError("y is continuous, and a classifier needs classes. Group its values into a few.")


def _patients(texts: list[str], extra: list[str], groups: Any) -> Ints:
    """A number for each of `texts` and then of `extra`, whose patients `groups` does not give."""
    if groups is None:
        return presumed_patients(pd.factorize(text_fingerprints(texts + extra))[0])
    ids = as_text(_column(groups, "groups")).str.strip().str.casefold()
    if (ids == "").any():
        raise InputError("groups has missing values. Give every report its patient.")
    return np.r_[pd.factorize(ids)[0], np.full(len(extra), -1)]


def _usual_spelling(of_one_class: pd.Series) -> Any:
    """As a plain Python value, which can be saved."""
    value = of_one_class.mode().tolist()[0]
    return value if isinstance(value, str | int | float) else np.asarray(value).item()


def _column(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values.reset_index(drop=True)
    if values is None:
        raise InputError(f"ReportClassifier requires {name} to be passed, but the target {name} is None.")
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    is_one_column = column.ndim == 1 or column.shape[1:] == (1,)
    if not is_one_column:
        raise InputError(f"{name} must be one column of values. For several labels at once, use nt.train.")
    return pd.Series(column.ravel()).infer_objects()
