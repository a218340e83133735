"""A study's text models, and how they are saved."""

from dataclasses import dataclass
from os import PathLike

from nlp_toolkit.data.saved import TEXT_MODEL, fields_of, reading_model, write_model
from nlp_toolkit.data.tables import column_key
from nlp_toolkit.errors import InputError, listing
from nlp_toolkit.models.calibration import Calibration
from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.text.language import Rules


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Every model of a study. For each label, the one that did best in validation comes first."""

    rules: Rules
    fitted: list[Fitted]

    def choose(self, model: str | None = None, labels: list[str] | None = None) -> list[Fitted]:
        """One model for each label."""
        chosen: dict[str, Fitted] = {}
        for fitted in self.fitted:
            if model is None or fitted.model == model.strip().lower():
                chosen.setdefault(column_key(fitted.label), fitted)
        if not chosen:
            names = listing(dict.fromkeys(fitted.model for fitted in self.fitted))
            raise InputError(f"The study has no model {model!r}. Choose from: {names}.")
        if missing := [label for label in labels or () if column_key(label) not in chosen]:
            names = listing((fitted.label for fitted in chosen.values()), 60)
            raise InputError(f"The study has no label {missing[0]!r}. Choose from: {names}.")
        return [chosen[column_key(label)] for label in labels] if labels else list(chosen.values())

    def save(self, path: str | PathLike[str]) -> None:
        models = [
            fields_of(one) | {"scorer": fields_of(one.scorer), "calibration": fields_of(one.calibration)}
            for one in self.fitted
        ]
        words = {word for one in self.fitted for word in one.words}
        write_model(path, TEXT_MODEL, {"rules": self.rules.model_dump(), "models": models}, words)


def load_models(path: str | PathLike[str]) -> ModelSet:
    with reading_model(path, TEXT_MODEL) as content:
        fitted = []
        for entry in content["models"]:
            scorer = MODELS[entry["model"]].scorer(**entry["scorer"])
            fitted.append(Fitted(**entry | {"scorer": scorer, "calibration": Calibration(**entry["calibration"])}))
        return ModelSet(Rules(**content["rules"]), fitted)
