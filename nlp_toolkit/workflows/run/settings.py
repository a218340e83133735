"""The settings of `run`."""

from typing import Annotated

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Place
from nlp_toolkit.settings.shared import Jobs


@settings
class RunSettings:
    path: Annotated[Place, Option("A study's study.toml, or its folder.", form=Form.PYTHON_ONLY)]
    out: Annotated[Place | None, Option("A folder to save the result to.", form=Form.PYTHON_ONLY)] = None
    jobs: Jobs = None
