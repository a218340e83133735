"""Every text model by name. A new one is a class like `task.Scorer`, and a line here."""

from typing import NamedTuple

from nlp_toolkit.errors import InputError, require
from nlp_toolkit.models.linear.regressions import Lasso, Logistic
from nlp_toolkit.models.networks.mlp import Perceptron
from nlp_toolkit.models.networks.sequence import Cnn, Gru, Lstm, Network, TextMiner
from nlp_toolkit.models.phrase.model import Phrase
from nlp_toolkit.models.task import Scorer
from nlp_toolkit.phrasing import listing


class Model(NamedTuple):
    scorer: type[Scorer]
    description: str  # for the methods paragraph


DEFAULT_MODEL = "phrase"
MODELS = {
    "phrase": Model(
        Phrase,
        "ridge regression on words and word pairs marked for negation and scaled by their relevance, mentions of the "
        "label's name, and topics learned from labelled and unlabelled training reports",
    ),
    "logistic": Model(Logistic, "logistic regression with an L2 penalty on n-gram TF-IDF"),
    "lasso": Model(Lasso, "logistic regression with an L1 penalty on n-gram TF-IDF"),
    "mlp": Model(Perceptron, "a perceptron with one hidden layer on n-gram TF-IDF"),
    "textminer": Model(TextMiner, "ClinicalTextMiner, a trained embedding with global max pooling"),
    "cnn": Model(Cnn, "three convolutions over a trained embedding"),
    "lstm": Model(Lstm, "a long short-term memory network over a trained embedding"),
    "gru": Model(Gru, "a gated recurrent network over a trained embedding"),
}


def is_network(name: str) -> bool:
    return issubclass(MODELS[name].scorer, Network)


def check_model(name: str) -> str:
    """The registered spelling of a model that can run here."""
    key = str(name).strip().lower()
    if key not in MODELS:
        raise InputError(f"model must be one of {listing(MODELS, 20)}, not {name!r}.")
    if is_network(key):
        require("keras", "deep", f"The model {key}")
    return key
