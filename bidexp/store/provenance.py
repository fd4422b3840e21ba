"""What produced a result, and what has changed since."""

import hashlib
import inspect
import platform
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from bidexp.interfaces import InputError, Part

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("bidexp", "numpy", "scipy", "numba", "torch", "hydra-core", "optuna")


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in _LIBRARIES
    }


def fingerprint(parts: Iterable[Part]) -> dict[str, str]:
    """A hash of each file that can change a result: ours, the user's classes' and their data."""
    hashes = dict(_our_source())
    for part in parts:
        for module in _user_modules(part):
            hashes[f"module {module.__name__}"] = _hash(Path(str(module.__file__)))
        for path in part.files():
            hashes[f"data {path.name}"] = _hash(path)
    return hashes


def refuse_changes(action: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Compare two flattened job records, and name what differs."""
    changes = []
    for key in dict.fromkeys([*now, *then]):
        old, new = then.get(key, "absent"), now.get(key, "absent")
        if old != new and not key.startswith("versions."):
            source = key.removeprefix("source.")
            changes.append(
                f"{source} has changed" if source != key else f"{key} was {old}, is {new}"
            )
    if changes:
        more = f"; and {len(changes) - 4} more" if len(changes) > 4 else ""
        raise InputError(f"cannot {action}: {'; '.join(changes[:4])}{more}")


def without_secrets(text: str) -> str:
    """Blank the password of every address in `text`."""
    text = re.sub(r"(://[^/\s:@]*:)\S*@", r"\1***@", text)
    return re.sub(r"(?i)\b(password|pwd|token)=[^&\s'\"]+", r"\1=***", text)


@cache
def _our_source() -> dict[str, str]:
    """Everything that runs a job."""
    later = "bidexp/(conf|launchers|store|analysis|report|tracking)/"
    paths = sorted(_PACKAGE.rglob("*.py"))
    return {_name(path): _hash(path) for path in paths if not re.match(later, _name(path))}


def _name(path: Path) -> str:
    return path.relative_to(_PACKAGE.parent).as_posix()


def _user_modules(part: Part) -> set[ModuleType]:
    """The modules that define a part or its settings, and those they import from beside them."""
    things = [*type(part).__mro__, *(getattr(v, "func", v) for v in vars(part).values())]
    found: set[ModuleType] = set()
    queue = [inspect.getmodule(thing) for thing in things]
    while queue:
        module = queue.pop()
        file = getattr(module, "__file__", None)
        if module is None or not file or module in found:
            continue
        package = module.__name__.partition(".")[0]
        if package == "bidexp" or package in sys.stdlib_module_names:
            continue
        found.add(module)
        if "site-packages" not in file:
            imported = (inspect.getmodule(thing) for thing in vars(module).values())
            queue += [m for m in imported if "site-packages" not in str(getattr(m, "__file__", ""))]
    return found


def _hash(path: Path) -> str:
    status = path.stat()
    return _hash_contents(path.resolve(), status.st_mtime_ns, status.st_size)


@cache
def _hash_contents(path: Path, modified: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
