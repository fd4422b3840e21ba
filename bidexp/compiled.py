"""Compiles inner loops with numba, with a cache that is never out of date."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from bidexp.source import digest_with_imports

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """numba's cache watches only a function's own file, though it inlines those of others.

    It names its files after the function, so the name takes a hash of the other files too.
    """
    function.__qualname__ += f"_{digest_with_imports(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written to.
        return cast(Function, numba.njit(error_model="numpy")(function))
