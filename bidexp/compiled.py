"""Compiles inner loops with numba, with a cache that is never out of date."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from bidexp.source import digest_with_imports

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """numba's cache watches only a function's own file, though it inlines those of others.

    It names its files after the function, so the name takes a hash of the other files too.
    """
    function.__qualname__ += f"_{digest_with_imports(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy", **options)(function))
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written to.
        return cast(Function, numba.njit(error_model="numpy", **options)(function))


def vectorised(function: Function) -> Function:
    """Compiled with leave to reorder sums, which lets their loops use vector instructions."""
    return compiled(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """A step that compiled functions share, at no cost for the call."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
