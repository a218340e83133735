"""nltk's stemmers. Their files are run alone, because importing nltk takes two seconds."""

import builtins
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any


def stemmer(name: str) -> Callable[[str], str]:
    """Porter's is the algorithm as published; any other name is a Snowball language."""
    if name == "porter":
        porter = _module("nltk.stem.porter").PorterStemmer
        return porter(porter.ORIGINAL_ALGORITHM).stem
    return _module("nltk.stem.snowball").SnowballStemmer(name).stem


@cache
def _module(name: str) -> Any:
    """A module of nltk, with its packages left unrun."""
    root, *packages, file = name.split(".")
    folder = Path(find_spec(root).origin).parent.joinpath(*packages)  # type: ignore[union-attr,arg-type]
    spec = PathFinder.find_spec(file, [str(folder)])
    assert spec and spec.loader
    if spec.submodule_search_locations:
        return _Package(name)
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


class _Package:
    def __init__(self, name: str) -> None:
        self.name, self.stopwords = name, None  # which a stemmer reads only if it is told to skip them

    def __getattr__(self, member: str) -> Any:
        return _module(f"{self.name}.{member}")


def _import(name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0) -> Any:
    if name.partition(".")[0] != "nltk":
        return __import__(name, scope, local, names, level)
    return _module(name) if names and name != "nltk" else _Package("nltk")
