"""The settings of `demo`."""

from typing import Annotated

from nlp_toolkit.settings.definition import Option, settings
from nlp_toolkit.settings.kinds import Place
from nlp_toolkit.settings.shared import Jobs, Seed

DEMO_FOLDER = "demo"


@settings
class DemoSettings:
    out: Annotated[Place, Option("A new folder for the results.", "DIR")] = DEMO_FOLDER
    seed: Seed = 0
    jobs: Jobs = None
