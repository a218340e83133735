"""The one error that users are meant to see."""

from importlib.util import find_spec


class InputError(ValueError):
    """A fault in the input or options. The message names the remedy and never quotes patient data."""


class Interrupted(InputError):
    """Something outside the input stopped the run, so what it has done so far is kept for it to resume."""


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse early when an optional dependency is absent."""
    if find_spec(module) is None:
        raise InputError(
            f'{purpose} needs {module}, which is not installed. In the project\'s folder, run: pip install ".[{extra}]"'
        )
