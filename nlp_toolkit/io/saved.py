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
from nlp_toolkit.arrays import Numbers
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.output import contents, staged

DOCUMENT_FILE = "model.json"
ARRAYS_FILE = "arrays.npz"
WORDS_FILE = "words.txt"  # for people to read; loading ignores it
TEXT_MODEL = "nlp-toolkit text model"
RISK_MODEL = "nlp-toolkit risk model"
FORMAT_VERSIONS = {TEXT_MODEL: 2, RISK_MODEL: 2}
STUDY_FILE = "study.toml"
NAME_LENGTH = 24  # hexadecimal digits of an array's checksum, too many to coincide
FORMAT_WITHIN = 100  # bytes; the format is the document's first entry


def fields_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def write_model(path: str | PathLike[str], kind: str, content: dict[str, Any], words: Iterable[str] = ()) -> None:
    """`content` holds JSON values and arrays. Equal arrays are stored once."""
    path = Path(path)
    if path.exists() and (not path.is_dir() or set(contents(path)) - {DOCUMENT_FILE, ARRAYS_FILE, WORDS_FILE}):
        raise InputError(f"{path} exists and is not a saved model. Choose a new folder.")
    arrays: dict[str, Any] = {}

    def set_aside(array: Numbers) -> dict[str, str]:
        name = hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()[:NAME_LENGTH]
        arrays[name] = array
        return {"array": name}

    content = json.loads(json.dumps(content, default=set_aside))
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    header = {"format": kind, "format_version": FORMAT_VERSIONS[kind], "written_by": __version__}
    document = header | {"checksum": _checksum(content, packed.getvalue()), "content": content}
    with staged(path) as draft:
        draft.mkdir()
        (draft / DOCUMENT_FILE).write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        (draft / ARRAYS_FILE).write_bytes(packed.getvalue())
        if kind == TEXT_MODEL:
            (draft / WORDS_FILE).write_text("".join(f"{word}\n" for word in sorted(words)), encoding="utf-8")


@contextmanager
def reading_model(path: str | PathLike[str], kind: str) -> Iterator[dict[str, Any]]:
    """Yield what `write_model` was given. Content that the block cannot make sense of is reported as damage."""
    folder = model_folder(path)
    with _intact(folder):
        document = json.loads((folder / DOCUMENT_FILE).read_bytes())
        if document["format_version"] > FORMAT_VERSIONS.get(document["format"], 0):
            raise InputError(f"The model in {folder} was saved by a newer nlp-toolkit. Upgrade to open it.")
        if document["format"] != kind:
            raise InputError(f"{folder} holds a {document['format']}, and this needs a {kind}. Name another study.")
        packed = (folder / ARRAYS_FILE).read_bytes()
        if document["checksum"] != _checksum(document["content"], packed):
            raise ValueError
        arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))

        def put_back(entry: dict[str, Any]) -> Any:
            return arrays[entry["array"]] if list(entry) == ["array"] else entry

        yield json.loads(json.dumps(document["content"]), object_hook=put_back)


def model_folder(path: str | PathLike[str]) -> Path:
    """`path` is a study's folder, or the `model` folder inside it."""
    for folder in (Path(path), Path(path, "model")):
        if (folder / DOCUMENT_FILE).is_file():
            return folder
    raise InputError(f"There is no saved model in {path}. Name the folder that train or risk wrote.")


def study_folder(path: str | PathLike[str]) -> Path:
    """The folder that holds the model's study, if that came with it."""
    folder = model_folder(path).resolve()
    return folder.parent if folder.name == "model" else folder


def study_settings(path: str | PathLike[str]) -> dict[str, Any]:
    """What the model's study was asked to do. Empty where only the model is at hand."""
    try:
        text = (study_folder(path) / STUDY_FILE).read_text(encoding="utf-8-sig")
        return dict(tomllib.loads(text)["settings"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def model_checksum(path: str | PathLike[str]) -> str:
    """It covers the arrays too, because model.json holds a checksum of them."""
    return hashlib.sha256((model_folder(path) / DOCUMENT_FILE).read_bytes()).hexdigest()


def is_risk_model(path: str | PathLike[str]) -> bool:
    with (model_folder(path) / DOCUMENT_FILE).open("rb") as file:
        return RISK_MODEL.encode() in file.read(FORMAT_WITHIN)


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
