"""The one way to compile a loop with Numba, with a cache that is never stale and never required."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import is_jitted


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit`. The compiled function releases the interpreter's lock, so threads can share the work."""

    def compile_function(function: Callable[..., Any]) -> Any:
        # Numba files its cache under this name, and by itself notices changes only to the function's own file.
        function.__qualname__ += f"_{_digest_of_inputs(function)}"
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # no folder can be written to, so each run compiles afresh
            return njit(function, nogil=True, **options)

    return compile_function


def _digest_of_inputs(function: Callable[..., Any]) -> str:
    """Of all that can be compiled into a function: its file, and the constants and kernels that the file has."""
    parts = [_digest_of_file(inspect.getfile(function))]
    for name, value in function.__globals__.items():
        if is_jitted(value):
            parts.append(value.py_func.__qualname__)  # which ends in its own digest
        elif name.isupper() and (hasattr(value, "__float__") or isinstance(value, tuple)):
            parts.append(f"{name}={value!r}")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


@cache
def _digest_of_file(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
