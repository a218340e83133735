"""The saved model: a folder with model.json and arrays.npz. Plain data, so loading it runs no code."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nlp_toolkit import __version__
from nlp_toolkit.data.tables import column_key
from nlp_toolkit.data.writing import contents, staged
from nlp_toolkit.errors import InputError, listing
from nlp_toolkit.models.calibration import Calibration
from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.text.language import Rules

FORMAT, FORMAT_VERSION = "nlp-toolkit text model", 1
FILES = ("model.json", "arrays.npz")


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
        path = Path(path)
        if path.exists() and (not path.is_dir() or set(contents(path)) - set(FILES)):
            raise InputError(f"{path} exists and is not a saved model. Choose a new folder.")
        arrays, entries = dict[str, Any](), []
        for number, fitted in enumerate(self.fitted):
            state = _fields(fitted.scorer)
            for name in [name for name, value in state.items() if isinstance(value, np.ndarray)]:
                arrays[f"{number}.{name}"] = state.pop(name)
            entries.append(_fields(fitted) | {"scorer": state, "calibration": asdict(fitted.calibration)})
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        content = {"rules": self.rules.model_dump(), "models": entries}
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__}
        document = header | {"checksum": _checksum(content, packed.getvalue())} | content
        with staged(path) as draft:
            draft.mkdir()
            (draft / FILES[0]).write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
            (draft / FILES[1]).write_bytes(packed.getvalue())


def load_models(path: str | PathLike[str]) -> ModelSet:
    """`path` is a study's folder, or the `model` folder inside it."""
    folder = next((place for place in (Path(path), Path(path, "model")) if (place / FILES[0]).is_file()), None)
    if folder is None:
        raise InputError(f"There is no saved model in {path}. Name the folder that `train --out` wrote.")
    damaged = InputError(f"The model in {folder} is damaged or incomplete. Copy the whole folder again, or retrain.")
    try:
        document = json.loads((folder / FILES[0]).read_text(encoding="utf-8"))
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(f"The model in {folder} was saved by a newer nlp-toolkit. Upgrade to open it.")
        packed = (folder / FILES[1]).read_bytes()
        if document["checksum"] != _checksum({name: document[name] for name in ("rules", "models")}, packed):
            raise damaged
        arrays, fitted = np.load(io.BytesIO(packed), allow_pickle=False), []
        for number, entry in enumerate(document["models"]):
            own = {name.partition(".")[2]: arrays[name] for name in arrays if name.startswith(f"{number}.")}
            scorer = MODELS[entry["model"]].scorer(**entry["scorer"], **own)
            fitted.append(Fitted(**entry | {"scorer": scorer, "calibration": Calibration(**entry["calibration"])}))
        return ModelSet(Rules(**document["rules"]), fitted)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        raise damaged from None


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _checksum(content: dict[str, Any], packed: bytes) -> str:
    return hashlib.sha256(json.dumps(content).encode() + packed).hexdigest()
