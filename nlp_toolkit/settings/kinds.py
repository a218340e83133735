"""The kinds of value that settings have, with their limits."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field


def _distinct(values: Any) -> Any:
    """One value stands for a list of one."""
    if values is None:
        return []
    if isinstance(values, str | int | float):
        return [values]
    return list(dict.fromkeys(values)) if hasattr(values, "__iter__") else values


def _class_name(value: Any) -> Any:
    """A class may be given as a number."""
    return f"{value:g}" if isinstance(value, int | float) else value


def _table(value: Any) -> Any:
    from pandas import DataFrame

    if not isinstance(value, DataFrame):
        raise ValueError(
            f"it must be a DataFrame, as from read_reports or read_table, and not a {type(value).__name__}"
        )
    return value


def _tables(value: Any) -> Any:
    if isinstance(value, list | tuple) and value:
        return [_table(table) for table in value]
    return _table(value)


def _paths(value: Any) -> Any:
    several = [value] if isinstance(value, str | PathLike) else value
    return [fspath(path) if isinstance(path, PathLike) else path for path in several]


if TYPE_CHECKING:  # an editor sees what may be given, without pandas being imported at run time
    from pandas import DataFrame

    Table = DataFrame
    Tables = DataFrame | Sequence[DataFrame]
    Place = str | PathLike[str]
    Places = Place | Sequence[Place]
    ClassName = Any
else:
    Table = Annotated[Any, AfterValidator(_table)]
    Tables = Annotated[Any, AfterValidator(_tables)]
    Place = Path
    Places = Annotated[list[str], BeforeValidator(_paths)]
    ClassName = Annotated[str, BeforeValidator(_class_name)]

Names = Annotated[Sequence[str], BeforeValidator(_distinct)]
SomeNames = Annotated[Names, Field(min_length=1)]
NamesBy = Mapping[str, Names] | None
Share = Annotated[float, Field(gt=0, lt=1)]
Shares = Annotated[Sequence[Share], BeforeValidator(_distinct)]
Sizes = Annotated[Sequence[Annotated[int, Field(ge=2)]], BeforeValidator(_distinct)]
Folds = Annotated[int, Field(ge=2, le=100)]
