"""nltk's stemmers. Their files are run alone, because importing nltk takes two seconds."""

import builtins
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace
from typing import Any


def stemmer(name: str) -> Callable[[str], str]:
    """ "porter" is the algorithm as published; any other name is a Snowball language."""
    if name == "porter":
        porter = _module("porter").PorterStemmer
        return porter(porter.ORIGINAL_ALGORITHM).stem
    return _module("snowball").SnowballStemmer(name).stem


@cache
def _module(name: str) -> Any:
    package = find_spec("nltk")
    assert package and package.origin
    spec = PathFinder.find_spec(name, [package.origin.removesuffix("__init__.py") + "stem"])
    assert spec and spec.loader
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0) -> Any:
    if name == "nltk.corpus":
        return SimpleNamespace(stopwords=None)  # unused unless a stemmer is told to skip stop words
    if name == "nltk.stem":
        return SimpleNamespace(**{own: _module(own) for own in names})
    if name.startswith("nltk.stem."):
        return _module(name.removeprefix("nltk.stem."))
    return __import__(name, scope, local, names, level)
