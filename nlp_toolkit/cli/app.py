"""How a function becomes a command. A parameter of the type `Annotated[Given, SomeSettings]` becomes their flags."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from nlp_toolkit import __version__
from nlp_toolkit.cli.flags import parameter_for, values_of
from nlp_toolkit.cli.terminal import Terminal, logging_to
from nlp_toolkit.settings.definition import Form, Setting, settings_of

Given = dict[str, Any]  # the keywords for the flags that were given
app = typer.Typer(
    help="From a hospital's export of reports to validated classifiers, a labelled registry and a paper's numbers.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def command(function: Callable[..., str]) -> None:
    """Register a command, which returns what to print when it has finished."""
    groups: dict[str, list[Setting]] = {}
    parameters = []
    for name, parameter in inspect.signature(function).parameters.items():
        model = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(model, type) and is_dataclass(model):
            groups[name] = [setting for setting in settings_of(model) if setting.option.form != Form.PYTHON_ONLY]
            parameters += [parameter_for(setting, f"{name}_{setting.keyword}") for setting in groups[name]]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    parameters += inspect.signature(_common_options).parameters.values()

    @wraps(function)
    def invoke(quiet: bool, log: Path | None, **values: Any) -> None:
        for name, group in groups.items():
            values[name] = values_of({setting: values.pop(f"{name}_{setting.keyword}") for setting in group})
        with logging_to(log), nullcontext() if quiet else Terminal():
            message = function(**values)
        if not quiet:
            print(message)

    invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command()(invoke)


def _common_options(
    *,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print nothing but errors.")] = False,
    log: Annotated[
        Path | None, typer.Option(help="Add each step's time to this file. It holds no data.", metavar="FILE.log")
    ] = None,
) -> None:
    """Every command has these."""


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _version(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass
