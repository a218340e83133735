"""Settings as command-line flags: how each is declared, read, and named in an error."""

import tomllib
from collections.abc import Sequence
from inspect import Parameter
from typing import Annotated, Any

import typer

from nlp_toolkit.errors import InputError
from nlp_toolkit.settings.definition import Form, Setting

_GIVEN_ONCE = (Form.VALUE, Form.TOML_FILE)
_renamed: dict[str, Setting] = {}  # by keyword, the settings whose flag cannot be told from it


def parameter_for(setting: Setting, name: str) -> Parameter:
    """Values stay text, which the settings themselves convert and check. A flag that is not given is None."""
    option = setting.option
    if option.flag or option.opposite:
        _renamed[setting.keyword] = setting
    kind: Any
    if setting.is_switch:
        kind = bool | None
        flags = f"{setting.flag}/{option.opposite}" if option.opposite else setting.flag
        declared = typer.Option(flags, help=_help(setting), show_default=False)
    else:
        kind = str | None if option.form in _GIVEN_ONCE else list[str] | None
        declared = typer.Option(setting.flag, help=_help(setting), metavar=option.metavar, show_default=False)
    default = Parameter.empty if setting.required else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared])


def values_of(written: dict[Setting, Any]) -> dict[str, Any]:
    """The keywords for the flags that were given."""
    labels = next((value for setting, value in written.items() if setting.flag == "--label"), None) or []
    label_names = [label.partition("=")[0].strip() for label in labels]
    return {
        setting.keyword: _value(setting, value, label_names)
        for setting, value in written.items()
        if value not in (None, [])
    }


def as_flag(keyword: str, value: str | None = None) -> str:
    """`no_patient=True` is --no-patient, and `day_first=False` is --month-first."""
    setting = _renamed.get(keyword)
    if setting and setting.option.opposite and value == "False":
        return setting.option.opposite
    flag = setting.flag if setting else "--" + keyword.removeprefix("read_reports.").replace("_", "-")
    return flag if value in (None, "True") else f"{flag} {value}"


def _help(setting: Setting) -> str:
    words = InputError(setting.help).worded(as_flag)
    if setting.option.form in (*_GIVEN_ONCE, Form.COMMAS):
        return words
    return f"{words} Repeat for several."


def _value(setting: Setting, written: Any, labels: Sequence[str]) -> Any:
    match setting.option.form:
        case Form.COMMAS:
            return _parted(written)
        case Form.PAIRS:
            return {name: values[-1] for name, values in _pairs(setting, written).items()}
        case Form.LISTS:
            return _pairs(setting, written)
        case Form.PAIRS_BY_LABEL:
            return {label: values[-1] for label, values in _pairs(setting, _labelled(written, labels)).items()}
        case Form.WORDS_BY_LABEL:
            return {label: _parted(words) for label, words in _pairs(setting, _labelled(written, labels)).items()}
        case Form.CLASSES:
            entries = [entry.partition("=") for entry in written]
            return {name.strip(): _parted([classes]) for name, _, classes in entries}
        case Form.TOML_FILE:
            return _toml(written)
    return written


def _parted(entries: list[str]) -> list[str]:
    return [part.strip() for entry in entries for part in entry.split(",") if part.strip()]


def _labelled(entries: list[str], labels: Sequence[str]) -> list[str]:
    """With one label, LABEL= may be left out."""
    if len(labels) != 1:
        return entries
    return [entry if "=" in entry else f"{labels[0]}={entry}" for entry in entries]


def _pairs(setting: Setting, entries: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for entry in entries:
        name, _, value = entry.partition("=")
        if not name.strip() or not value.strip():
            raise InputError(f"Write it as {setting.flag} {setting.option.metavar}.")
        found.setdefault(name.strip(), []).append(value.strip())
    return found


def _toml(file: str) -> dict[str, Any]:
    from nlp_toolkit.io.decoding import read_text
    from nlp_toolkit.io.tables import as_paths

    try:
        return tomllib.loads(read_text(as_paths(file)[0]))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: {error}. Write each line as KIND = 'regular expression'.") from None
