"""The one error that users are meant to see."""

from collections.abc import Iterable
from importlib.util import find_spec


class InputError(ValueError):
    """A fault in the input or options. The message names the remedy and never quotes patient data."""


class Interrupted(InputError):
    """Something outside the input stopped the run, so what it has done so far is kept for it to resume."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse early when an optional dependency is absent."""
    if find_spec(module) is None:
        raise InputError(
            f'{purpose} needs {module}, which is not installed. In the project\'s folder, run: pip install ".[{extra}]"'
        )
