"""The settings of `ask`."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Place
from nlp_toolkit.settings.shared import (
    Language,
    PrivacySettings,
    Reports,
    SeedSettings,
)

OVERLAP = 300  # characters shared by neighbouring parts of a long report
SHORTEST_PART = 3 * OVERLAP  # so that each part moves on from the last


@settings
class AskSettings(PrivacySettings, SeedSettings):
    reports: Reports
    questions: Annotated[
        Mapping[str, str],
        Field(min_length=1),
        Option("By the label's name, a yes/no question.", "NAME=TEXT", Form.PAIRS, "--question"),
    ]
    _: KW_ONLY
    url: Annotated[str, Option("An OpenAI-compatible server, such as http://127.0.0.1:8080/v1.", "URL")]
    llm: Annotated[str, Option("The model's name on that server.", "NAME")]
    allow_remote: Annotated[bool, Option("Let English reports leave this computer, redacted.")] = False
    cache: Annotated[
        Place | None, Option("A file of answers, so that nothing is asked twice.", form=Form.PYTHON_ONLY)
    ] = None
    part_length: Annotated[
        int, Field(ge=SHORTEST_PART), Option("A longer report is read in overlapping parts.", "CHARACTERS")
    ] = 4000
    timeout: Annotated[float, Field(gt=0), Option("Seconds to wait for each whole reply.", "SECONDS")] = 120
    retries: Annotated[int, Field(ge=0, le=10), Option("Further tries after a failure.", "N")] = 2
    language: Language = None
    jobs: Annotated[int | None, Field(ge=1, le=256), Option("Requests at a time; by default two.", "N")] = None
