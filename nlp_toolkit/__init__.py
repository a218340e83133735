"""Clinical text mining: from a hospital's export to validated classifiers, a registry and a paper's numbers."""

import lazy_loader

__version__ = "0.2.0"

# The public names are those in __init__.pyi. Each is imported on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
