"""The errors that users are meant to see."""

import re
from collections.abc import Callable
from importlib.util import find_spec

_SETTING = re.compile(r"`([a-z_.]+)(?:=([^`]+))?`")


class InputError(ValueError):
    """A fault in the input or the settings. The message names the remedy, and never quotes patient data.

    It names a setting by its keyword, in backticks: `patient`, or with a value, `no_patient=True`. That suits Python
    as it stands, and another front end rewords it with `worded`.

    Examples
    --------
    >>> str(InputError("Name it with `patient`."))
    'Name it with `patient`.'
    """

    def worded(self, word_setting: Callable[[str, str | None], str | None]) -> str:
        """The message, with what `word_setting` gives for each keyword and value. None leaves one as it is."""
        return _SETTING.sub(lambda match: word_setting(match[1], match[2]) or match[0], str(self))


class Interrupted(InputError):
    """Something outside the input stopped the run, so what it has done so far is kept for it to resume."""


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse early when an optional dependency is absent."""
    if find_spec(module) is None:
        raise InputError(
            f'{purpose} needs {module}, which is not installed. In the project\'s folder, run: pip install ".[{extra}]"'
        )
