"""Which cells a sweep covers."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bidexp.config.compose import Composer
from bidexp.config.keys import COMMAND_KEYS, GROUPS, Config, identity
from bidexp.config.saved import Saved
from bidexp.interfaces import InputError

from .axes import MOST_JOBS, Axis, Grid, override_lines, read_grid


@dataclass(frozen=True)
class Point:
    """One cell: all its overrides, and those of them that tell it from other cells."""

    overrides: Config
    cell: Config
    saved: Saved | None = None  # the stored job that the overrides apply to, in a rerun

    def staged(self, stage: str, changes: Config) -> "Point":
        """The same cell in a later stage of a search."""
        return Point(self.overrides | changes, self.cell | {"stage": stage} | changes)


@dataclass(frozen=True)
class Space:
    """The union of some grids. A key counts only under the options that have it."""

    composer: Composer
    grids: list[Grid]
    swept: list[str]  # the keys that tell cells apart
    command: Grid  # what was typed for the keys that steer the command
    required: list[str]  # the keys that at least one cell must have

    @classmethod
    def read(
        cls,
        composer: Composer,
        params: Mapping[str, Any],
        grids: Sequence[Mapping[str, Any]],
        arguments: Sequence[str],
    ) -> "Space":
        typed = read_grid(arguments)
        command = {key: typed.pop(key) for key in list(typed) if key in COMMAND_KEYS}
        shared = read_grid(override_lines(params))
        listed = [shared | read_grid(override_lines(grid)) for grid in grids or [{}]]
        merged = (_merged(composer, grid, typed, listed) for grid in listed)
        kept = [grid for grid in merged if grid is not None]
        keys = list(dict.fromkeys(key for grid in kept for key in grid))
        swept = [key for key in keys if _varies([grid.get(key) for grid in kept])]
        # Other options than the experiment's own may lack some of the keys that it sweeps.
        required = list(typed) if typed.keys() & {"method", *GROUPS} else keys
        return cls(composer, kept, swept, command, required)

    def without(self, keys: set[str]) -> "Space":
        grids = [{key: grid[key] for key in grid if key not in keys} for grid in self.grids]
        swept = [key for key in self.swept if key not in keys]
        required = [key for key in self.required if key not in keys]
        return replace(self, grids=grids, swept=swept, required=required)

    def missing(self) -> dict[str, InputError]:
        """The required keys that no cell has, each with its complaint."""
        branches = list(self.branches())
        return {
            key: self.composer.unknown(branches[0][1], key)
            for key in self.required
            if not any(key in grid and self.composer.has(on, key) for grid, on in branches)
        }

    def points(self) -> list[Point]:
        """Every cell of a discrete space, once."""
        for key, axis in (item for grid in self.grids for item in grid.items()):
            if axis.interval is not None:
                raise InputError(f"{key}: an interval needs a search; set hydra.sweeper.n_trials")
        points: dict[str, Point] = {}
        for grid, chosen in self.branches():
            keys = self.keys_under(grid, chosen)
            if len(points) + math.prod(len(grid[key].values) for key in keys) > MOST_JOBS:
                raise InputError(
                    f"the grid has over {MOST_JOBS:,} jobs; search it with hydra.sweeper.n_trials"
                )
            for values in itertools.product(*(grid[key].values for key in keys)):
                point = self.point(chosen | dict(zip(keys, values, strict=True)))
                points.setdefault(identity(point.overrides), point)
        return list(points.values())

    def corners(self) -> Iterator[Point]:
        """Enough cells to meet every option, listed value and end of a range."""
        for grid, chosen in self.branches():
            ends = {key: grid[key].ends for key in self.keys_under(grid, chosen)}
            for turn in range(max(map(len, ends.values()), default=1)):
                yield self.point(chosen | {k: v[turn % len(v)] for k, v in ends.items()})

    def sample(self, grid: Grid, draw: Callable[[str, Axis], Any]) -> Point:
        """The cell of `grid` whose swept keys `draw` decides, options first."""
        overrides: Config = {}
        for key in sorted(grid, key=lambda key: not self.composer.is_group(key)):
            if self.composer.has(overrides, key):
                axis = grid[key]
                overrides[key] = draw(key.lstrip("+"), axis) if axis.swept else axis.values[0]
        return self.point(overrides)

    def point(self, overrides: Config) -> Point:
        cell = {key.lstrip("+"): overrides[key] for key in self.swept if key in overrides}
        return Point(overrides, cell)

    def branches(self) -> Iterator[tuple[Grid, Config]]:
        """Each grid with each of its choices of options."""
        for grid in self.grids:
            groups = [key for key in grid if self.composer.is_group(key)]
            for values in itertools.product(*(grid[key].values for key in groups)):
                yield grid, dict(zip(groups, values, strict=True))

    def keys_under(self, grid: Grid, chosen: Config) -> list[str]:
        """The grid's other keys that these options have."""
        return [key for key in grid if key not in chosen and self.composer.has(chosen, key)]


def _merged(composer: Composer, grid: Grid, typed: Grid, listed: Sequence[Grid]) -> Grid | None:
    """What the user typed replaces what the experiment lists, with or without a +.

    Naming an option that some of the grids list selects those grids, and drops the rest.
    """
    names = {key.lstrip("+"): key for key in typed}
    merged = {names.get(key.lstrip("+"), key): axis for key, axis in grid.items()} | typed
    for key in filter(composer.is_group, typed.keys() & grid.keys()):
        theirs = {value for other in listed if key in other for value in other[key].values}
        kept = [v for v in typed[key].values if v in grid[key].values or v not in theirs]
        if not kept:
            return None
        merged[key] = replace(typed[key], values=kept)
    return merged


def _varies(axes: Iterable[Axis | None]) -> bool:
    first, *others = axes
    return first is None or first.swept or any(axis != first for axis in others)
