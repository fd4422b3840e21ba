"""Finds the user's modules, and keeps a live process from running them as they were."""

import ast
import importlib.util
import inspect
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from bidexp.interfaces import Part
from bidexp.source import USER_MODULES, file_digest

#: The folders that were put on the import path, the latest command's first.
_FOLDERS: list[str] = []
#: Marks a part that came from a pickle, whose hash covers the code that a notebook defined.
PICKLED = "_pickled"


def importable(folders: Sequence[Path]) -> None:
    """Let Python find the user's classes here, ahead of an earlier command's of the same name."""
    wanted = [str(folder) for folder in folders]
    others = [entry for entry in sys.path if entry not in _FOLDERS]
    _FOLDERS[:] = [entry for entry in dict.fromkeys([*wanted, *_FOLDERS]) if entry not in others]
    sys.path[:] = [*others, *_FOLDERS]
    importlib.invalidate_caches()


def find_file(name: str) -> Path | None:
    """On the import path, which has the user's folders."""
    paths = (Path(folder, name) for folder in sys.path)
    return next((path for path in paths if path.is_file()), None)


def modules_of(parts: Iterable[Part]) -> dict[str, Path]:
    """The user's modules that define these parts or their settings, and those they import."""
    names = set()
    for part in parts:
        settings = [getattr(value, "func", value) for value in vars(part).values()]
        for thing in (*type(part).__mro__, *settings):
            module = inspect.getmodule(thing)
            if module and not (PICKLED in vars(part) and _pickled_by_value(thing)):
                names.add(module.__name__)
    return _with_imports(names)


def can_import(module: str) -> bool:
    """Whether another process would find it, unlike a notebook or a file loaded by its path."""
    top = module.partition(".")[0]
    return top != "__main__" and any(finder.find_spec(top, None) for finder in sys.meta_path)


def _pickled_by_value(thing: object) -> bool:
    name = getattr(thing, "__qualname__", type(thing).__qualname__)
    return "<" in name or not can_import(getattr(thing, "__module__", None) or "builtins")


def forget_edited() -> None:
    """Unload the user's modules whose files have changed, so that they are imported afresh."""
    _unload({name for name in USER_MODULES if _edited(name)})


def settle(modules: dict[str, Path], loaded_before: Iterable[str]) -> bool:
    """Note what these modules were loaded from. False if some had to be unloaded instead.

    One that the user imported by hand is current if its file is older than this process.
    """
    unknown = {name: path for name, path in modules.items() if name not in USER_MODULES}
    by_hand = unknown.keys() & set(loaded_before) - {"__main__"}
    started = psutil.Process().create_time() if by_hand else 0
    if suspects := {name for name in by_hand if unknown[name].stat().st_mtime > started}:
        _unload(suspects)
        return False
    USER_MODULES.update({name: (path, file_digest(path)) for name, path in unknown.items()})
    return True


def _edited(name: str) -> bool:
    path, digest = USER_MODULES[name]
    if name == "__main__":
        return False
    if not path.is_file() or file_digest(path) != digest:
        return True
    # The latest command's folder may have another module of this name.
    relative = Path(*name.split(".")).with_suffix(".py")
    files = (Path(folder, relative) for folder in _FOLDERS)
    first = next((file for file in files if file.is_file()), path)
    return first != path and any(path.is_relative_to(folder) for folder in _FOLDERS)


def _unload(names: set[str]) -> None:
    """These modules, and those that import them."""
    if not names:
        return
    importers = {name for name in USER_MODULES if names & _with_imports({name}).keys()}
    for name in (names | importers) - {"__main__"}:
        USER_MODULES.pop(name, None)
        module = sys.modules.pop(name, None)
        package, _, attribute = name.rpartition(".")
        with suppress(AttributeError, KeyError):
            delattr(sys.modules[package], attribute)
        # Bytecode is taken for current if the size and the second of the edit are the same.
        if bytecode := getattr(module, "__cached__", None):
            with suppress(OSError):
                Path(bytecode).unlink()


def _with_imports(names: set[str]) -> dict[str, Path]:
    """Installed libraries count only where they define a part, and their imports not at all."""
    found: dict[str, Path] = {}
    queue = sorted(names)
    while queue:
        name = queue.pop()
        path = None if name in found else _source_file(name)
        if path is None or (_installed(path) and name not in names):
            continue
        found[name] = path
        if not _installed(path):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            queue += _imports(path, package, file_digest(path))
    return found


def _source_file(name: str) -> Path | None:
    top = name.partition(".")[0]
    if top == "bidexp" or top in sys.stdlib_module_names:
        return None
    file = getattr(sys.modules.get(name), "__file__", None)
    if name not in sys.modules and (name == top or name.rpartition(".")[0] in sys.modules):
        with suppress(ImportError, ValueError, AttributeError):
            file = getattr(importlib.util.find_spec(name), "origin", None)
    return Path(file) if file and file.endswith(".py") and Path(file).is_file() else None


def _installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(path.parts))


@cache
def _imports(path: Path, package: str, digest: str) -> list[str]:
    """Read from the source, since an imported constant does not say where it came from."""
    try:
        return list(_imported_names(ast.parse(path.read_bytes()), package))
    except (SyntaxError, ImportError):
        return []  # importing it will say what is wrong


def _imported_names(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)
