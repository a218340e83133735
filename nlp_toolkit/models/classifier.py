"""Every text model behind scikit-learn's estimator contract."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from nlp_toolkit.data.labels import match_label, parse_label, value_keys
from nlp_toolkit.data.reports import text_fingerprints
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import with_copies_together
from nlp_toolkit.io.tables import as_text
from nlp_toolkit.models.explanation import Explanation, explain
from nlp_toolkit.models.fitted import DEFAULT_ACCURACY, Reader, fit_model
from nlp_toolkit.models.registry import DEFAULT_MODEL, check_model
from nlp_toolkit.models.storage import ModelSet, load_models
from nlp_toolkit.models.task import MOST_UNLABELLED, Task, at_most
from nlp_toolkit.phrasing import listing
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.privacy.training_corpus import presumed_patients, training_corpus
from nlp_toolkit.text.corpus import as_texts
from nlp_toolkit.text.language import load_rules, own_headings

Array = np.ndarray
MOST_FRACTIONAL_CLASSES = 10  # a scale may have half points


class ReportClassifier(ClassifierMixin, BaseEstimator):
    """A calibrated classifier of raw report texts, tuned by cross-validation inside `fit`.

    `keywords` are words for the finding, besides its name. `sections` keeps only those sections, and `headings`
    maps a section to a site's own headings. `grid` tunes `lasso` over the published 140 settings. `patterns` and
    `ner` find further identifiers to keep out of the model, as in `find_identifiers`.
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
        """`groups` are patients. A missing or blank `y` is unlabelled, and a Series' name names the finding."""
        model, rules = check_model(self.model), load_rules(self.language, self.sections, self.headings)
        texts, column = as_texts(texts), _column(y, "y")
        for name, values in (("y", column), ("groups", texts if groups is None else groups)):
            if len(values) != len(texts):
                raise InputError(f"{name} must have one value for each of the {len(texts)} texts, not {len(values)}.")
        if column.dtype.kind == "f" and column[column % 1 > 0].nunique() > MOST_FRACTIONAL_CLASSES:
            raise InputError("y is continuous, and a classifier needs classes. Group its values into a few.")
        label = parse_label(column, str(column.name or ""))
        extra = as_texts(() if unlabelled is None else unlabelled)
        extra = [extra[i] for i in at_most(np.arange(len(extra)), MOST_UNLABELLED, self.seed)]
        if groups is None:
            patients = presumed_patients(pd.factorize(text_fingerprints(texts + extra))[0])
        else:
            ids = as_text(_column(groups, "groups")).str.strip().str.casefold()
            if (ids == "").any():
                raise InputError("groups has missing values. Give every report its patient.")
            patients = np.r_[pd.factorize(ids)[0], np.full(len(extra), -1)]

        privacy = Privacy.of(self.get_params())
        corpus = training_corpus(texts + extra, rules, privacy)
        patients = with_copies_together(corpus, patients)
        codes = np.where(corpus.empty, -1, np.r_[label.codes, np.full(len(extra), -1)])
        if (found := len(np.unique(codes[codes >= 0]))) < 2:
            raise InputError(
                f"y must have two classes or more among reports with text, and has {found} class. Label more."
            )
        rows, rest = np.flatnonzero(codes >= 0), np.flatnonzero((codes < 0) & ~corpus.empty)
        keywords = [self.keywords] if isinstance(self.keywords, str) else list(self.keywords or ())
        task = Task(corpus, patients, replace(label, codes=codes), rows, unlabelled=rest, keywords=keywords)
        fitted, _ = fit_model(model, replace(task, seed=self.seed, grid=self.grid), self.review_accuracy)
        spellings = (column[label.codes == code].mode().tolist()[0] for code in range(len(label.classes)))
        values = [value if isinstance(value, str | int | float) else np.asarray(value).item() for value in spellings]
        return self._adopt(ModelSet(rules, [replace(fitted, values=values)], privacy))

    def predict_proba(self, texts: Any) -> Array:
        """One column for each of `classes_`. An empty report gets the classes' shares in training."""
        check_is_fitted(self)
        corpus = self._read(as_texts(texts))
        probability = np.where(corpus.empty[:, None], self.fitted_.shares, self.fitted_.answer(corpus).probability)
        return probability[:, self._order]

    def predict(self, texts: Any) -> Array:
        """Of two classes, the positive one from `threshold_` up. An empty report gets None, never a class."""
        check_is_fitted(self)
        corpus = self._read(as_texts(texts))
        answers = self.classes_[np.argsort(self._order)][self.fitted_.answer(corpus).answer]
        return np.where(corpus.empty, np.array(None), answers) if corpus.empty.any() else answers

    def score(self, texts: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the reports that have a label. An empty report has no answer, and so counts as wrong."""
        check_is_fitted(self)
        corpus = self._read(as_texts(texts))
        truth = match_label(_column(y, "y"), "y", tuple(self.fitted_.classes), strict=False).codes
        labelled = value_keys(_column(y, "y")).notna().to_numpy()
        if len(truth) != len(corpus) or not labelled.any():
            raise InputError(f"y must have one value for each of the {len(corpus)} texts, and not only blanks.")
        right = (self.fitted_.answer(corpus).answer == truth) & ~corpus.empty
        weights = np.ones(len(right)) if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(right[labelled], weights=weights[labelled]))

    def explain(self, text: str, most: int = 10) -> Explanation:
        """The sentences and phrases that weigh most in the answer, as spans of `text`."""
        check_is_fitted(self)
        if not isinstance(text, str):
            raise InputError(f"text must be one report as a string, not {type(text).__name__}.")
        return explain(self.fitted_, self._read([text]), most)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a folder that `nt.load` and the `predict` command read."""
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
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def load(path: str | PathLike[str], label: str | None = None, model: str | None = None) -> ReportClassifier:
    """A saved classifier, or one label's from a study's folder: by default, the best in validation."""
    models = load_models(path)
    fitted, *others = models.choose(model, [label] if label else None)
    if others:
        names = listing([fitted.label, *(other.label for other in others)], 60)
        raise InputError(f"This study has several labels. Choose one with label=: {names}.")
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


def _column(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values.reset_index(drop=True)
    if values is None:
        raise InputError(f"ReportClassifier requires {name} to be passed, but the target {name} is None.")
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if column.shape[1:] not in ((), (1,)) or not column.ndim:
        raise InputError(f"{name} must be one column of values. For several labels at once, use nt.train.")
    return pd.Series(column.ravel()).infer_objects()
