"""Builds the object that a config node names, and words its complaints."""

from typing import Any

import pydantic
from hydra.utils import instantiate as hydra_instantiate

from bidexp.config.keys import Config, flatten
from bidexp.interfaces import InputError


def instantiate(node: Config) -> Any:
    """Instantiate a node. A config is the user's own program, so its targets are allowed."""
    targets = [value for key, value in flatten(node).items() if key.endswith("_target_")]
    return hydra_instantiate(node, _convert_="all", _execution_whitelist_=targets)


def explain(error: BaseException, prefix: str, node: Config) -> InputError:
    """One line about the first fault, which names its key."""
    if not isinstance(error, pydantic.ValidationError):
        return InputError(f"{prefix.rstrip('.')}: {' '.join(str(error).split())}")
    fault = error.errors()[0]
    path: list[str] = []
    inner: Any = node
    for name in fault["loc"]:
        # Beyond the config's own keys, a location only names the branches of a union.
        if isinstance(inner, list) and isinstance(name, int):
            path.append(str(name))
            inner = inner[name]
        elif isinstance(inner, dict) and (name in inner or fault["type"] == "missing"):
            path.append(str(name))
            inner = inner.get(str(name), {})
    key = (prefix + ".".join(path)).rstrip(".")
    message = fault["msg"]
    if fault["type"] == "unexpected_keyword_argument":
        return InputError(f"{key}: no such key")
    if fault["type"] == "missing":
        return InputError(f"{key}: a value is required")
    if fault["type"] == "value_error":
        return InputError(f"{key}: {fault['ctx']['error']}")
    for other in error.errors():
        # Of a union's complaints, the one about the value says more than those about its type.
        same_key = other["loc"][:1] == fault["loc"][:1]
        if same_key and not other["type"].endswith("_type"):
            message = other["msg"]
            break
    return InputError(f"{key}: {message.replace('Input should', 'must')}, not {inner!r}")
