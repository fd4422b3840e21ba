"""Python's garbage collector, in the processes that are ours alone."""

import atexit
import gc


def collect_seldom() -> None:
    """By default it walks the libraries' objects again and again, as they load and at exit."""
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
