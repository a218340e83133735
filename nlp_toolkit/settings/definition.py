"""A workflow's settings are a dataclass that pydantic checks. Each field's `Option` says how users meet it."""

import dataclasses
import inspect
import textwrap
from collections.abc import Callable
from enum import Enum, auto
from functools import wraps
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, dataclass_transform, get_origin

import pydantic

from nlp_toolkit.errors import InputError
from nlp_toolkit.progress import logged

P = ParamSpec("P")
Settings = TypeVar("Settings")
Outcome = TypeVar("Outcome")
_CHECKS = pydantic.ConfigDict(extra="forbid", validate_default=True, defer_build=True)


class Form(Enum):
    """How a value is written on the command line. A setting that is true or false is always a bare flag."""

    VALUE = auto()  # --folds 5
    EACH = auto()  # --label a --label b
    COMMAS = auto()  # --sizes 50,100
    PAIRS = auto()  # --fill days=1000
    LISTS = auto()  # --heading impression=VERDICT --heading impression=SUMMARY
    PAIRS_BY_LABEL = auto()  # as PAIRS, and with one label its name may be left out
    WORDS_BY_LABEL = auto()  # --keyword edema=oedema,swelling; likewise
    CLASSES = auto()  # --label grade=low,high --label edema
    TOML_FILE = auto()  # --patterns site.toml
    PYTHON_ONLY = auto()  # such as a table, which the command line reads from a file


@dataclasses.dataclass(frozen=True)
class Option:
    help: str
    metavar: str = "COL"
    form: Form = Form.VALUE
    flag: str | None = None  # where it is not the keyword with hyphens
    opposite: str | None = None  # the flag for false, where there is one
    recorded: bool = True  # in study.toml. What cannot change a result is not


class Setting(NamedTuple):
    keyword: str
    option: Option
    default: Any  # dataclasses.MISSING if it must be given

    @property
    def flag(self) -> str:
        return self.option.flag or f"--{self.keyword.replace('_', '-')}"

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING

    @property
    def is_switch(self) -> bool:
        return isinstance(self.default, bool) or self.option.opposite is not None

    @property
    def help(self) -> str:
        """With the default, where that says anything."""
        if self.required or self.is_switch or self.default in (None, ()) or callable(self.default):
            return self.option.help
        values = self.default if isinstance(self.default, tuple) else [self.default]
        return f"{self.option.help} Default: {', '.join(map(str, values))}."


@dataclass_transform(frozen_default=True)
def settings(model: type[Settings]) -> type[Settings]:
    """Fields after `_: KW_ONLY` are keywords, so shared groups can come before a workflow's positional ones."""
    return pydantic.dataclasses.dataclass(model, frozen=True, eq=False, repr=False, config=_CHECKS)  # type: ignore[return-value]


def settings_of(model: Any) -> list[Setting]:
    """A model's own settings first, and then those of the groups that it shares with others."""
    fields = {field.name: field for field in dataclasses.fields(model)}
    keywords = [keyword for group in model.__mro__ for keyword in inspect.get_annotations(group) if keyword in fields]
    keywords.sort(key=lambda keyword: bool(fields[keyword].kw_only))
    found = []
    for keyword in dict.fromkeys(keywords):
        annotation: Any = fields[keyword].type
        assert get_origin(annotation) is Annotated, f"{keyword} needs an Option."
        option = next(part for part in reversed(annotation.__metadata__) if isinstance(part, Option))
        found.append(Setting(keyword, option, fields[keyword].default))
    return found


def recorded_values(given: Any) -> dict[str, Any]:
    """By keyword, the settings that can change a result."""
    recorded = [setting.keyword for setting in settings_of(type(given)) if setting.option.recorded]
    return {keyword: getattr(given, keyword) for keyword in recorded}


def checked(model: Callable[..., Settings], /, *arguments: Any, **keywords: Any) -> Settings:
    """pydantic's own message would quote the value, which could be a table of reports."""
    try:
        return model(*arguments, **keywords)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        place = fault["loc"][0]
        positional = [setting.keyword for setting in settings_of(model)]
        keyword = positional[place] if isinstance(place, int) and place < len(positional) else place
        problem = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"`{keyword}`: {problem[0].lower()}{problem[1:]}. Correct it.") from None


def takes(model: Callable[P, Settings]) -> Callable[[Callable[[Settings], Outcome]], Callable[P, Outcome]]:
    """Turn a function of one settings object into one that takes those settings as its arguments."""

    def decorate(function: Callable[[Settings], Outcome]) -> Callable[P, Outcome]:
        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> Outcome:
            with logged(function.__name__):
                return function(checked(model, *arguments, **keywords))

        call.__doc__ = _with_parameters(inspect.getdoc(function) or "", model)
        vars(call).update(settings_model=model, __signature__=_signature(model))
        return call

    return decorate


def _signature(model: Any) -> inspect.Signature:
    keyword_only = {field.name for field in dataclasses.fields(model) if field.kw_only}
    parameter = inspect.Parameter
    return inspect.Signature(
        [
            parameter(
                setting.keyword,
                parameter.KEYWORD_ONLY if setting.keyword in keyword_only else parameter.POSITIONAL_OR_KEYWORD,
                default=parameter.empty if setting.required else setting.default,
            )
            for setting in settings_of(model)
        ]
    )


def _with_parameters(docstring: str, model: Any) -> str:
    entries = [
        f"{setting.keyword}\n{textwrap.indent(textwrap.fill(setting.help, 100), '    ')}"
        for setting in settings_of(model)
    ]
    summary, heading, rest = docstring.partition("\n\nReturns\n")
    return "\n".join([summary, "", "Parameters", "----------", *entries]) + heading + rest
