"""Which cells a sweep covers, read from Hydra's sweep syntax."""

import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override

from bidexp.config.compose import Composer, one_line_errors
from bidexp.config.keys import COMMAND_KEYS, GROUPS, Config
from bidexp.interfaces import InputError

#: Far more jobs than a grid that anyone waits for; a search covers larger spaces.
MOST_JOBS = 20_000


@dataclass(frozen=True)
class Axis:
    """The values that one key takes: a list of them, or a continuous range."""

    values: list[Any] = field(default_factory=list)
    interval: tuple[float, float] | None = None
    log: bool = False
    swept: bool = False
    ordered: bool = False  # written as range(...)


Grid = dict[str, Axis]


@dataclass(frozen=True)
class Point:
    """One cell: all its overrides, and those of them that tell it from other cells."""

    overrides: Config
    cell: Config


class Space:
    """The union of some grids. A key counts only under the options that have it."""

    def __init__(
        self,
        composer: Composer,
        params: Mapping[str, Any],
        grids: Sequence[Mapping[str, Any]],
        arguments: Sequence[str],
    ) -> None:
        self._composer = composer
        self._parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        typed = self._grid(arguments)
        self.command = {k: typed.pop(k) for k in list(typed) if k.lstrip("+") in COMMAND_KEYS}
        listed = [self._grid(_lines(params)) | self._grid(_lines(grid)) for grid in grids or [{}]]
        merged = (self._merged(grid, typed, listed) for grid in listed)
        self.grids = [grid for grid in merged if grid is not None]
        keys = dict.fromkeys(key for grid in self.grids for key in grid)
        self.swept = [key for key in keys if self._varies(key)]
        # Other options than the experiment's own may lack some of the keys that it sweeps.
        self._check_keys(typed if typed.keys() & {"method", *GROUPS} else keys)

    def points(self) -> list[Point]:
        """Every cell of a discrete space, once."""
        for key, axis in (item for grid in self.grids for item in grid.items()):
            if axis.interval is not None:
                raise InputError(f"{key}: an interval needs a search; set hydra.sweeper.n_trials")
        points: dict[str, Point] = {}
        for grid, chosen in self._branches():
            keys = [key for key in grid if key not in chosen and self._composer.has(chosen, key)]
            if len(points) + math.prod(len(grid[key].values) for key in keys) > MOST_JOBS:
                raise InputError(
                    f"the grid has over {MOST_JOBS:,} jobs; search it with hydra.sweeper.n_trials"
                )
            for values in itertools.product(*(grid[key].values for key in keys)):
                point = self._point(chosen | dict(zip(keys, values, strict=True)))
                points.setdefault(identity(point.overrides), point)
        return list(points.values())

    def corners(self) -> Iterator[Point]:
        """Enough cells to meet every option, listed value and end of a range."""
        for grid, chosen in self._branches():
            keys = [key for key in grid if key not in chosen and self._composer.has(chosen, key)]
            ends = {key: _ends(grid[key]) for key in keys}
            for turn in range(max(map(len, ends.values()), default=1)):
                yield self._point(chosen | {k: v[turn % len(v)] for k, v in ends.items()})

    def sample(self, grid: Grid, draw: Callable[[str, Axis], Any]) -> Point:
        """The cell of `grid` whose swept keys `draw` decides, options first."""
        overrides: Config = {}
        for key in sorted(grid, key=lambda key: not self._composer.is_group(key)):
            if self._composer.has(overrides, key):
                axis = grid[key]
                overrides[key] = draw(key.lstrip("+"), axis) if axis.swept else axis.values[0]
        return self._point(overrides)

    def _point(self, overrides: Config) -> Point:
        cell = {key.lstrip("+"): overrides[key] for key in self.swept if key in overrides}
        return Point(overrides, cell)

    def _branches(self) -> Iterator[tuple[Grid, Config]]:
        """Each grid with each of its choices of options."""
        for grid in self.grids:
            groups = [key for key in grid if self._composer.is_group(key)]
            for values in itertools.product(*(grid[key].values for key in groups)):
                yield grid, dict(zip(groups, values, strict=True))

    def _varies(self, key: str) -> bool:
        axes = [grid.get(key) for grid in self.grids]
        return any(axis is None or axis.swept or axis != axes[0] for axis in axes)

    def _check_keys(self, keys: Iterable[str]) -> None:
        branches = list(self._branches())
        for key in keys:
            if not any(key in grid and self._composer.has(on, key) for grid, on in branches):
                raise self._composer.unknown(branches[0][1], key)

    def _merged(self, grid: Grid, typed: Grid, listed: Sequence[Grid]) -> Grid | None:
        """What the user typed replaces what the experiment lists, with or without a +.

        Naming an option that some of the grids list selects those grids, and drops the rest.
        """
        names = {key.lstrip("+"): key for key in typed}
        merged = {names.get(key.lstrip("+"), key): axis for key, axis in grid.items()} | typed
        for key in filter(self._composer.is_group, typed.keys() & grid.keys()):
            theirs = {value for other in listed if key in other for value in other[key].values}
            kept = [v for v in typed[key].values if v in grid[key].values or v not in theirs]
            if not kept:
                return None
            merged[key] = replace(typed[key], values=kept)
        return merged

    def _grid(self, lines: Sequence[str]) -> Grid:
        grid: Grid = {}
        for line in lines:
            try:
                with one_line_errors():
                    override = self._parser.parse_override(line)
            except InputError as error:
                key, _, text = line.partition("=")
                if text and key.endswith(("path", "store", "resume", "totals")):
                    grid[key] = Axis([text])  # such as "Report (1).csv", which Hydra cannot parse
                    continue
                hint = "write key=value, and quote a value with special characters: key=\"'a=b'\""
                raise InputError(f"cannot read {line}: {hint} ({error})") from error
            key = override.key_or_group
            if override.is_delete() or override.is_list_extend() or override.package:
                raise InputError(f"{line}: set the key to a value instead")
            adds = override.is_add() or override.is_force_add()
            if adds and key not in (*COMMAND_KEYS, "method", *GROUPS):
                key = f"+{key}"
            grid.pop(key.lstrip("+"), None)
            grid[key] = self._axis(override)
        return grid

    def _axis(self, override: Override) -> Axis:
        value = override.value()
        if isinstance(value, IntervalSweep):
            low, high, log = value.start, value.end, "log" in value.tags
            if low is None or high is None or not low <= high or (log and low <= 0):
                raise InputError(f"{override.input_line}: the range is empty, or its log undefined")
            return Axis(interval=(low, high), log=log, swept=True)
        if not override.is_sweep_override():
            return Axis([value])
        texts = list(itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1))
        if not 0 < len(texts) <= MOST_JOBS:
            raise InputError(f"{override.input_line}: give between 1 and {MOST_JOBS:,} values")
        values = [self._parser.parse_override(f"key={text}").value() for text in texts]
        values = list({identity(value): value for value in values}.values())
        return Axis(values, swept=True, ordered=override.is_range_sweep())


def identity(value: Any) -> str:
    """Equal for equal config values, 1 and 1.0 included."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def _lines(params: Mapping[str, Any]) -> list[str]:
    return [f"{key}={'null' if value is None else value}" for key, value in params.items()]


def _ends(axis: Axis) -> list[Any]:
    if axis.interval is not None:
        return list(axis.interval)
    return [axis.values[0], axis.values[-1]] if axis.ordered else axis.values
