"""A spaCy component that runs a saved model: `nlp.add_pipe("report_classifier", config={"path": "results"})`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch


class ReportComponent:
    """Fills `doc.cats`: `label` for a yes/no label, and otherwise `label=class`. An empty report gets nothing."""

    def __init__(self, path: str, model: str | None) -> None:
        self.path, self.model = Path(path), model
        self._models: Any = None

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        from nlp_toolkit.text.corpus import build_corpus

        for batch in minibatch(docs, batch_size):
            corpus = build_corpus([doc.text for doc in batch], self.models.rules)
            for fitted in self.models.choose(self.model):
                names = {code: f"{fitted.label}={name}" for code, name in enumerate(fitted.classes)}
                names = {1: fitted.label} if fitted.yes_no else names
                for doc, empty, row in zip(
                    batch, corpus.empty, fitted.answer(corpus).probability.tolist(), strict=True
                ):
                    doc.cats.update({} if empty else {name: row[code] for code, name in names.items()})
            yield from batch

    @property
    def models(self) -> Any:
        """Loaded on first use: spaCy imports every registered component, and builds one before `from_disk`."""
        from nlp_toolkit.models.storage import load_models

        self._models = self._models or load_models(self.path)
        return self._models

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        self.models.save(path)

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> Self:
        self.path, self._models = Path(path), None
        return self


@Language.factory("report_classifier", default_config={"model": None}, assigns=["doc.cats"])
def make_component(nlp: Language, name: str, path: str, model: str | None) -> ReportComponent:
    return ReportComponent(path, model)
