"""Every text model by name. A new one is a class like `task.Scorer`, and a line here or an entry point."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nlp_toolkit.errors import InputError, require
from nlp_toolkit.models.catalogue import Catalogue, class_of
from nlp_toolkit.phrasing import listing

if TYPE_CHECKING:
    from nlp_toolkit.models.task import Scorer

KERAS = ("keras", "deep")


@dataclass(frozen=True)
class Model:
    """What an entry point of the group `nlp_toolkit.text_models` names."""

    source: "type[Scorer] | str"  # the class, or "module:Class"
    description: str  # for the methods paragraph
    needs: tuple[str, str] | None = None  # a module, and the extra that installs it

    @property
    def scorer(self) -> "type[Scorer]":
        return class_of(self.source)


DEFAULT_MODEL = "phrase"
DEFAULT_ACCURACY = 0.95  # wanted of the answers that are not flagged for review
_BUILT_IN = {
    "phrase": Model(
        "nlp_toolkit.models.phrase.model:Phrase",
        "ridge regression on words and word pairs marked for negation and scaled by their relevance, mentions of the "
        "label's name, and topics learned from labelled and unlabelled training reports",
    ),
    "logistic": Model(
        "nlp_toolkit.models.linear.regressions:Logistic",
        "logistic regression with an L2 penalty on n-gram TF-IDF",
    ),
    "lasso": Model(
        "nlp_toolkit.models.linear.regressions:Lasso",
        "logistic regression with an L1 penalty on n-gram TF-IDF",
    ),
    "mlp": Model(
        "nlp_toolkit.models.networks.mlp:Perceptron",
        "a perceptron with one hidden layer on n-gram TF-IDF",
    ),
    "textminer": Model(
        "nlp_toolkit.models.networks.sequence:TextMiner",
        "ClinicalTextMiner, a trained embedding with global max pooling",
        needs=KERAS,
    ),
    "cnn": Model(
        "nlp_toolkit.models.networks.sequence:Cnn",
        "three convolutions over a trained embedding",
        needs=KERAS,
    ),
    "lstm": Model(
        "nlp_toolkit.models.networks.sequence:Lstm",
        "a long short-term memory network over a trained embedding",
        needs=KERAS,
    ),
    "gru": Model(
        "nlp_toolkit.models.networks.sequence:Gru",
        "a gated recurrent network over a trained embedding",
        needs=KERAS,
    ),
}
MODELS = Catalogue("nlp_toolkit.text_models", Model, _BUILT_IN)


def is_network(name: str) -> bool:
    """Whether it runs in Keras, which fits one model at a time in a process."""
    from nlp_toolkit.models.networks.sequence import Network

    return issubclass(MODELS[name].scorer, Network)


def check_model(name: str) -> str:
    """The registered spelling of a model that can run here."""
    key = str(name).strip().lower()
    if key not in MODELS:
        raise InputError(f"model must be one of {listing(MODELS, len(MODELS))}, not {name!r}.")
    needs = MODELS[key].needs
    if needs:
        require(*needs, f"The model {key}")
    return key
