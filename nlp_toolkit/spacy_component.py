"""A spaCy component that runs a saved model: `nlp.add_pipe("report_classifier", config={"path": "results"})`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

if TYPE_CHECKING:
    from nlp_toolkit.models.fitted import Fitted
    from nlp_toolkit.models.storage import ModelSet


class ReportComponent:
    """Fills `doc.cats`: `label` for a yes/no label, and otherwise `label=class`. An empty report gets nothing."""

    def __init__(self, path: str, model: str | None) -> None:
        self.path = Path(path)
        self.model = model
        self._models: ModelSet | None = None

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        from nlp_toolkit.text.corpus import build_corpus

        for batch in minibatch(docs, batch_size):
            corpus = build_corpus([doc.text for doc in batch], self.models.rules)
            for fitted in self.models.choose(self.model):
                categories = _categories(fitted)
                probabilities = fitted.answer(corpus).probability.tolist()
                for doc, empty, probability in zip(batch, corpus.empty, probabilities, strict=True):
                    if not empty:
                        doc.cats.update({name: probability[code] for code, name in categories.items()})
            yield from batch

    @property
    def models(self) -> "ModelSet":
        """Loaded on first use: spaCy imports every registered component, and builds one before `from_disk`."""
        from nlp_toolkit.models.storage import load_models

        if self._models is None:
            self._models = load_models(self.path)
        return self._models

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        self.models.save(path)

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> Self:
        self.path = Path(path)
        self._models = None
        return self


def _categories(fitted: "Fitted") -> dict[int, str]:
    """The key in `doc.cats` of each class that gets one."""
    if fitted.yes_no:
        return {1: fitted.label}
    return {code: f"{fitted.label}={name}" for code, name in enumerate(fitted.classes)}


@Language.factory("report_classifier", default_config={"model": None}, assigns=["doc.cats"])
def make_component(nlp: Language, name: str, path: str, model: str | None) -> ReportComponent:
    return ReportComponent(path, model)
