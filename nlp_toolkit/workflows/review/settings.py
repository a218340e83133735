"""The settings of `review`."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Names, Place, SomeNames
from nlp_toolkit.settings.shared import (
    Reports,
    SeedSettings,
    TextSettings,
)


def _print_address(address: str) -> None:
    print(f"Open {address}\nEvery answer is saved at once. Press Ctrl-C here to stop.", flush=True)


@settings
class ReviewSettings(TextSettings, SeedSettings):
    reports: Reports
    labels: Annotated[
        Mapping[str, Names] | SomeNames,
        Option("Yes/no findings by name, or names with their classes.", "NAME[=CLASS,CLASS]", Form.CLASSES, "--label"),
    ]
    project: Annotated[Place, Option("The folder for the labels. Name it again to go on.", "DIR")]
    _: KW_ONLY
    rater: Annotated[str, Option("Who reads; the page can change it.", "NAME")] = "reader"
    overlap: Annotated[
        float, Field(ge=0, le=1), Option("The share of random reports that every rater reads.", "SHARE")
    ] = 0.2
    port: Annotated[int, Field(ge=0, le=65535), Option("The page's port; 0 is any free one.", "N")] = 0
    browser: Annotated[bool, Option("Open the page in the browser.", opposite="--no-browser")] = True
    announce: Annotated[
        Callable[[str], None],
        Option("Is given the page's address once it is ready; by default that is printed.", form=Form.PYTHON_ONLY),
    ] = _print_address
