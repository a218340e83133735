"""The folder of a saved model: model.json and arrays.npz. Plain data, so loading it runs no code."""

import hashlib
import io
import json
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nlp_toolkit import __version__
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.output import contents, staged

FILES = ("model.json", "arrays.npz")
WORDS_FILE = "words.txt"  # for people to read; loading ignores it
TEXT_MODEL, RISK_MODEL = "nlp-toolkit text model", "nlp-toolkit risk model"
FORMAT_VERSIONS = {TEXT_MODEL: 2, RISK_MODEL: 2}
STUDY_FILE = "study.toml"


def fields_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def write_model(path: str | PathLike[str], kind: str, content: dict[str, Any], words: Iterable[str] = ()) -> None:
    """`content` holds JSON values and arrays. Equal arrays are stored once."""
    path, arrays = Path(path), dict[str, Any]()
    if path.exists() and (not path.is_dir() or set(contents(path)) - {*FILES, WORDS_FILE}):
        raise InputError(f"{path} exists and is not a saved model. Choose a new folder.")

    def set_aside(array: np.ndarray) -> dict[str, str]:
        name = hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()[:24]
        arrays[name] = array
        return {"array": name}

    content, packed = json.loads(json.dumps(content, default=set_aside)), io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    header = {"format": kind, "format_version": FORMAT_VERSIONS[kind], "written_by": __version__}
    document = header | {"checksum": _checksum(content, packed.getvalue()), "content": content}
    with staged(path) as draft:
        draft.mkdir()
        (draft / FILES[0]).write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        (draft / FILES[1]).write_bytes(packed.getvalue())
        if kind == TEXT_MODEL:
            (draft / WORDS_FILE).write_text("".join(f"{word}\n" for word in sorted(words)), encoding="utf-8")


@contextmanager
def reading_model(path: str | PathLike[str], kind: str) -> Iterator[dict[str, Any]]:
    """Yield what `write_model` was given. Content that the block cannot make sense of is reported as damage."""
    folder = model_folder(path)
    with _intact(folder):
        document = json.loads((folder / FILES[0]).read_bytes())
        if document["format_version"] > FORMAT_VERSIONS.get(document["format"], 0):
            raise InputError(f"The model in {folder} was saved by a newer nlp-toolkit. Upgrade to open it.")
        if document["format"] != kind:
            raise InputError(f"{folder} holds a {document['format']}, and this needs a {kind}. Name another study.")
        packed = (folder / FILES[1]).read_bytes()
        if document["checksum"] != _checksum(document["content"], packed):
            raise ValueError
        arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))
        yield json.loads(
            json.dumps(document["content"]),
            object_hook=lambda entry: arrays[entry["array"]] if list(entry) == ["array"] else entry,
        )


def model_folder(path: str | PathLike[str]) -> Path:
    """`path` is a study's folder, or the `model` folder inside it."""
    folder = next((place for place in (Path(path), Path(path, "model")) if (place / FILES[0]).is_file()), None)
    if folder is None:
        raise InputError(f"There is no saved model in {path}. Name the folder that train or risk wrote.")
    return folder


def study_folder(path: str | PathLike[str]) -> Path:
    """The folder that holds the model's study, if that came with it."""
    folder = model_folder(path).resolve()
    return folder.parent if folder.name == "model" else folder


def study_settings(path: str | PathLike[str]) -> dict[str, Any]:
    """What the model's study was asked to do. Empty where only the model is at hand."""
    try:
        return dict(tomllib.loads((study_folder(path) / STUDY_FILE).read_text(encoding="utf-8-sig"))["settings"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def model_checksum(path: str | PathLike[str]) -> str:
    """It covers the arrays too, because model.json holds a checksum of them."""
    return hashlib.sha256((model_folder(path) / FILES[0]).read_bytes()).hexdigest()


def is_risk_model(path: str | PathLike[str]) -> bool:
    with (model_folder(path) / FILES[0]).open("rb") as file:
        return RISK_MODEL.encode() in file.read(100)


@contextmanager
def _intact(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, FileNotFoundError, RecursionError):
        raise InputError(
            f"The model in {folder} is damaged or incomplete. Copy the whole folder again, or retrain."
        ) from None


def _checksum(content: dict[str, Any], packed: bytes) -> str:
    return hashlib.sha256(json.dumps(content).encode() + packed).hexdigest()
