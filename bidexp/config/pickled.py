"""Components that are handed over as Python objects, and reach their jobs as pickles.

Each becomes an option in a config folder, so that sweeps, launchers and reruns treat it as any
other. Its pickle lies in that folder, and is named by its hash.
"""

import copy
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from bidexp.config.user_code import PICKLED, find_file
from bidexp.interfaces import InputError

#: The originals of the command in progress, by their pickles' hashes.
_ORIGINALS: dict[str, Any] = {}


def file_name(digest: str) -> str:
    return f"{digest}.pickle"


@contextmanager
def in_this_process(originals: Mapping[str, Any]) -> Iterator[None]:
    """Unpickling a notebook's class here would tie it to a copy of the notebook's globals."""
    _ORIGINALS.update(originals)
    try:
        yield
    finally:
        _ORIGINALS.clear()


def load(_pickle_: str, **arguments: Any) -> Any:
    """A new instance of a class, or a copy of an instance."""
    if _pickle_ in _ORIGINALS:
        thing = copy.deepcopy(_ORIGINALS[_pickle_])
    elif path := find_file(file_name(_pickle_)):
        thing = pickle.loads(path.read_bytes())
    else:
        raise InputError(f"{file_name(_pickle_)} is in no config folder; give its --config-dir")
    part = thing(**arguments) if isinstance(thing, type) else thing
    vars(part)[PICKLED] = True
    return part
