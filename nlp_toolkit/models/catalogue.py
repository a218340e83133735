"""Models by name: the built-in ones, and those that installed packages offer through an entry point.

Listing the names imports no model and no numerical library, because `--help` does it.
"""

from collections.abc import Iterator, Mapping, MutableMapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, TypeVar

from nlp_toolkit.errors import InputError

Entry = TypeVar("Entry")


class Catalogue(MutableMapping[str, Entry]):
    """A dictionary that also holds the entry points of `group`. One of those never replaces a built-in model."""

    def __init__(self, group: str, entry_type: type[Entry], built_in: Mapping[str, Entry]) -> None:
        self.group = group
        self._entry_type = entry_type
        self._built_in = built_in

    @cached_property
    def _entries(self) -> dict[str, Entry | EntryPoint]:
        entries: dict[str, Entry | EntryPoint] = dict(self._built_in)
        for point in sorted(entry_points(group=self.group), key=lambda point: point.name):
            entries.setdefault(point.name.lower(), point)
        return entries

    def __getitem__(self, name: str) -> Entry:
        entry = self._entries[name]
        return self._load(entry) if isinstance(entry, EntryPoint) else entry

    def __setitem__(self, name: str, entry: Entry) -> None:
        self._entries[name] = entry

    def __delitem__(self, name: str) -> None:
        del self._entries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def for_saved(self, name: str) -> Entry:
        """The entry that a saved model names, which may have come from a package that is absent here."""
        if name not in self:
            raise InputError(
                f"This was saved with the model {name!r}, which is not installed here. Install the package that "
                f"offers it in the entry point group {self.group}, or register it before loading."
            )
        return self[name]

    def _load(self, point: EntryPoint) -> Entry:
        source = f"The model {point.name!r} comes from {point.value}"
        try:
            entry = point.load()
        except Exception as error:  # importing another package can raise anything
            raise InputError(f"{source}, which fails to import ({error!r}). Repair or reinstall it.") from error
        if not isinstance(entry, self._entry_type):
            wanted = f"{self._entry_type.__module__}.{self._entry_type.__name__}"
            raise InputError(f"{source}, which must be an instance of {wanted}. Correct the entry point.")
        return entry


def class_of(source: type | str) -> Any:
    """A class, given as itself or as "module:Class" so that it is imported only when it is used."""
    if not isinstance(source, str):
        return source
    try:
        return resolve_name(source)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The model class {source} fails to import ({error!r}). Repair or reinstall it.") from error
