"""What an array holds, for annotations. A function's docstring gives the shape where that is not one value a row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]  # positions, class numbers and counts
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]  # hashes of words and phrases
Strings = NDArray[Any]  # Python strings, in an array of objects
Numbers = NDArray[Any]  # any of the above that can be added up, where it does not matter which
