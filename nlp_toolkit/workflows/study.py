"""Check a study's arguments, and record them so that `run` can repeat it."""

import hashlib
import inspect
import json
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import wraps
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, ParamSpec, get_type_hints

import pandas as pd
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from nlp_toolkit import __version__
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.files import cell_text
from nlp_toolkit.io.saved import model_checksum
from nlp_toolkit.io.tables import checksum
from nlp_toolkit.report.result import Result, claimed_folder

P = ParamSpec("P")
FORMAT_VERSION = 2
LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "numba", "nltk", "spacy", "pingouin", "keras", "tensorflow",
             "faker", "english-words", "pyspellchecker")  # fmt: skip


def distinct(values: Any) -> Any:
    listed = [values] if isinstance(values, str | int | float) else () if values is None else values
    return list(dict.fromkeys(listed)) if hasattr(listed, "__iter__") else listed


Names = Annotated[Sequence[str], BeforeValidator(distinct)]
SomeNames = Annotated[Names, Field(min_length=1)]
NamesBy = Mapping[str, Names] | None
ClassName = Annotated[str, BeforeValidator(cell_text)]  # also given as a number
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Jobs = Annotated[int, Field(ge=1, le=1024)] | None
Folds = Annotated[int, Field(ge=2, le=100)]
Share = Annotated[float, Field(gt=0, lt=1)]


def study(function: Callable[P, Result]) -> Callable[P, Result]:
    """Make a function a study: its arguments are checked against their annotations, and saved with its result."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> Result:
        return carry_out(checked, inspect.signature(function).bind(*args, **kwargs).arguments)

    return checked


def carry_out(
    checked: Callable[..., Result],
    given: Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    replaces: Sequence[str] = (),
) -> Result:
    """Run a study. Given a folder, lock that first and save to it after.

    The folder may hold an earlier run of the same study, or one whose fingerprint it `replaces`.
    """
    function = inspect.unwrap(checked)
    arguments = check_arguments(function, given)
    record = _record(function.__name__, arguments)
    checkpoint = None
    if "checkpoint" in arguments and (folder := arguments["checkpoint"] or out and Path(out).resolve().parent):
        checkpoint = arguments["checkpoint"] = Path(folder, f".unfinished-{record['fingerprint'][:24]}.jsonl")
    with nullcontext() if out is None else claimed_folder(out, record["fingerprint"], *replaces) as output:
        result = function(**arguments)
        result.record = record
        if output:
            result.publish(output)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return result


def record_of(checked: Callable[..., Result], given: Mapping[str, Any]) -> dict[str, Any]:
    return _record(checked.__name__, check_arguments(inspect.unwrap(checked), given))


def check_arguments(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    try:
        bound = inspect.signature(function).bind(**given)
    except TypeError as error:
        raise InputError(f"{function.__name__} {error}. Correct the settings.") from None
    bound.apply_defaults()
    hints, arguments = get_type_hints(function, include_extras=True), {}
    for name, value in bound.arguments.items():
        try:
            arguments[name] = TypeAdapter(hints[name], config=ConfigDict(arbitrary_types_allowed=True)).validate_python(
                value
            )
        except ValidationError as error:
            got = value if isinstance(value, int | float) else f"a {type(value).__name__}"
            raise InputError(f"{name}: {error.errors()[0]['msg'].lower()}, and got {got}.") from None
    return arguments


def _record(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    inputs, settings = dict[str, Any](), {}
    for key, value in arguments.items():
        if isinstance(value, pd.DataFrame):
            inputs[key] = _source(value)
        elif isinstance(value, list) and value and isinstance(value[0], pd.DataFrame):
            inputs[key] = [_source(table) for table in value]
        elif value is not None and key not in ("jobs", "scheduler", "checkpoint"):
            settings[key] = str(value.resolve()) if isinstance(value, Path) else value
    settings = json.loads(json.dumps(settings))
    sums = {key: [part["checksum"] for part in _listed(source)] for key, source in inputs.items()}
    model = {"model_checksum": model_checksum(arguments["folder"])} if "folder" in arguments else {}
    fingerprint = hashlib.sha256(
        json.dumps([name, settings, sums, *model.values()], sort_keys=True).encode()
    ).hexdigest()
    versions = {"nlp-toolkit": __version__, "python": platform.python_version()}
    versions |= {library: found.version for library in LIBRARIES for found in metadata.distributions(name=library)}
    header = {"study": name, "format_version": FORMAT_VERSION, "fingerprint": fingerprint}
    return header | model | {"settings": settings, "inputs": inputs, "versions": versions}


def _listed(source: Any) -> list[dict[str, Any]]:
    return source if isinstance(source, list) else [source]


def _source(table: pd.DataFrame) -> dict[str, Any]:
    source = {key: value for key, value in table.attrs.get("source", {}).items() if value not in (None, [])}
    return source | {"checksum": checksum(table)}
