"""What produced a result, and what has changed since."""

import platform
import re
import sys
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

from bidexp import source
from bidexp.config.job import JobConfig
from bidexp.config.keys import Config, label
from bidexp.config.user_code import PICKLED, modules_of
from bidexp.interfaces import InputError, Part

_LIBRARIES = ("bidexp", "numpy", "scipy", "numba", "torch", "hydra-core", "optuna")
_TOKENS: dict[type, str] = {}


@dataclass(frozen=True)
class JobRecord:
    """All that decides a job's result. It is stored as the job's config.yaml."""

    config: JobConfig
    cell: Config  # the values of the swept keys
    versions: dict[str, str]
    source: dict[str, str]  # a hash of each source and data file

    @property
    def name(self) -> str:
        """What ran, and what varies."""
        return label(self.config.method | self.cell)

    def differences(self, now: "JobRecord") -> list[str]:
        """What would make `now` another job than this one, in words."""
        then = self.config.flat()
        values = now.config.flat()
        # A key that is new usually follows from one of the other changes, so it comes last.
        added = {key: values.pop(key) for key in list(values) if key not in then}
        files = changed_files(self.source, now.source)
        return [*changed_values(then, values), *files, *changed_values({}, added)]

    def stored(self) -> Config:
        extras = {"cell": self.cell, "versions": self.versions, "source": self.source}
        return self.config.stored() | extras

    @classmethod
    def from_stored(cls, stored: Config) -> "JobRecord":
        config = dict(stored)
        extras = [config.pop(key) for key in ("cell", "versions", "source")]
        return cls(JobConfig.from_stored(config), *extras)


@cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"python": platform.python_version()} | libraries


def fingerprint(parts: Sequence[Part]) -> dict[str, str]:
    """A hash of all that can change a result: our code and the user's, as loaded, and the data."""
    hashes = dict(_our_source())
    for name in sorted(modules_of(parts)):
        hashes[f"module {name}"] = source.USER_MODULES[name][1]
    for part in parts:
        has_file = hasattr(sys.modules.get(type(part).__module__), "__file__")
        if not has_file and PICKLED not in vars(part):
            # A class from a notebook has no file to hash, so no two runs of it pass for the same.
            hashes[f"class {type(part).__qualname__}"] = _TOKENS.setdefault(
                type(part), uuid.uuid4().hex[:16]
            )
        for path in part.files():
            hashes[f"data {path}"] = source.file_digest(path)
    return hashes


def refuse_edited_source() -> None:
    """A module that is loaded cannot be told from one that is yet to be, so this is final."""
    on_disk = {name: source.digest(code) for name, code in source.read_source().items()}
    if changes := changed_files(_our_source(), on_disk):
        raise InputError(f"{changes[0]} since bidexp was imported; restart Python")


def changed_values(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    changes = []
    for key in dict.fromkeys([*now, *then]):
        old = then.get(key, "absent")
        new = now.get(key, "absent")
        if old != new:
            changes.append(f"{key} was {old}, is {new}")
    return changes


def changed_files(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    names = dict.fromkeys([*now, *then])
    return [f"{name} has changed" for name in names if then.get(name) != now.get(name)]


def refuse(action: str, changes: Sequence[str]) -> None:
    if changes:
        more = f"; and {len(changes) - 4} more" if len(changes) > 4 else ""
        raise InputError(f"cannot {action}: {'; '.join(changes[:4])}{more}")


def without_secrets(text: str) -> str:
    """Blank the password of every address in `text`."""
    text = re.sub(r"(://[^/\s:@]*:)\S*@", r"\1***@", text)
    return re.sub(r"(?i)\b(password|pwd|token)=[^&\s'\"]+", r"\1=***", text)


@cache
def _our_source() -> dict[str, str]:
    return {name: source.digest(code) for name, code in source.IMPORTED.items()}
