"""Turns cells into checked job records, before any work starts."""

from dataclasses import dataclass
from pathlib import Path

import pydantic

from bidexp.config.build import assemble, explain
from bidexp.config.compose import Composer
from bidexp.config.keys import COMMAND_KEYS, Config
from bidexp.interfaces import InputError
from bidexp.settings import settings
from bidexp.store.provenance import fingerprint, versions

from .space import Point, Space


@settings
class Controls:
    """The keys that steer a command rather than its jobs."""

    store: Path
    resume: Path | None
    dry_run: bool
    tracking: bool


@dataclass(frozen=True)
class Planner:
    composer: Composer
    space: Space

    def record(self, point: Point) -> Config:
        """A job's config with what produced it. Raises `InputError` if it cannot run."""
        config = self.config(point)
        source = fingerprint(assemble(config).parts)
        return config | {"cell": point.cell, "versions": versions(), "source": source}

    def config(self, point: Point) -> Config:
        config = self.composer.compose(point.overrides)
        return {key: value for key, value in config.items() if key not in COMMAND_KEYS}

    def controls(self) -> Controls:
        for key, axis in self.space.command.items():
            if axis.swept:
                raise InputError(f"{key}: one command has one value of this, so it cannot be swept")
        typed = {key: axis.values[0] for key, axis in self.space.command.items()}
        config = self.composer.compose(next(self.space.corners()).overrides | typed)
        values = {key: config[key] for key in COMMAND_KEYS}
        for key in ("store", "resume"):
            if isinstance(values[key], str | int):
                values[key] = Path(str(values[key])).expanduser().resolve()
        try:
            return Controls(**values)
        except pydantic.ValidationError as error:
            raise explain(error, "", values) from error
