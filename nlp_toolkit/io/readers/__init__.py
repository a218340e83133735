"""One file in, its cells out. Each format has a module here, which registers its reader on being imported."""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
