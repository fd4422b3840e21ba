"""Hashes of source files as they were imported, which is the code that this process runs."""

import hashlib
import re
import sys
import traceback
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
#: These read results or start jobs, and cannot change a figure.
_AFTER_THE_RUN = re.compile(
    r"bidexp/(conf|launchers|store|analysis|report|tracking|cli|api|command|gym|testing)\b"
)


def read_source() -> dict[str, bytes]:
    """Each file that can change a result, as it is on disk now."""
    paths = {path.relative_to(_PACKAGE.parent).as_posix(): path for path in _PACKAGE.rglob("*.py")}
    names = [name for name in sorted(paths) if not _AFTER_THE_RUN.match(name) and "__" not in name]
    return {name: paths[name].read_bytes() for name in names}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def data_files(path: Path) -> list[Path]:
    """The file itself, or a folder's Parquet files by name, with `part-2` before `part-10`."""
    if not path.is_dir():
        return [path]
    files = [file for file in path.rglob("*") if file.suffix.lower() in (".parquet", ".pq")]
    names = {file: file.relative_to(path).as_posix() for file in files if file.is_file()}
    # Spark and Delta keep their own notes under names that start with _ or a dot.
    shown = [file for file, name in names.items() if not re.search(r"(^|/)[._]", name)]
    return sorted(shown, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), names[file]))


def file_digest(path: Path) -> str:
    if path.is_dir():
        parts = (f"{file.relative_to(path)} {file_digest(file)}" for file in data_files(path))
        return digest("\n".join(parts).encode())
    status = path.stat()
    return _digest_once(path.resolve(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@cache
def _digest_once(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


IMPORTED = read_source()
#: The file of each of the user's modules, and its hash at the time of its import.
USER_MODULES: dict[str, tuple[Path, str]] = {}


def note_import(module: str) -> None:
    """Called as a component's class is defined, so that a later edit of its file can be told."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if module.partition(".")[0] == "bidexp" or not file.is_file():
        return
    # A function may define a class long after its module was loaded.
    frames = (frame for frame, _ in traceback.walk_stack(None))
    if any(
        f.f_code.co_name == "<module>" and f.f_globals.get("__name__") == module for f in frames
    ):
        USER_MODULES[module] = file, file_digest(file)


def digest_with_imports(module: str) -> str:
    """A hash of one of our modules, and of all of ours that it imports, however indirectly."""
    found: dict[str, bytes] = {}
    queue = [module]
    while queue:
        name = queue.pop().replace(".", "/") + ".py"
        if name in IMPORTED and name not in found:
            found[name] = IMPORTED[name]
            imports = re.findall(rb"^from (bidexp[\w.]*) import \(?\s*(\w+)", found[name], re.M)
            for package, first in imports:
                queue += [package.decode(), f"{package.decode()}.{first.decode()}"]
    return digest(b"".join(found[name] for name in sorted(found)))
