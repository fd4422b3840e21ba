"""The values that each key takes, read from Hydra's sweep syntax."""

import itertools
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, IntervalSweep, Override, RangeSweep

from bidexp.config.folders import one_line_errors
from bidexp.config.keys import COMMAND_KEYS, GROUPS, distinct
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
    step: float | None = None  # if the values are evenly spaced numbers, from range(...)

    @property
    def ends(self) -> list[Any]:
        """The ends of a range, or every listed value."""
        if self.interval is not None:
            return list(self.interval)
        return [min(self.values), max(self.values)] if self.step else self.values


Grid = dict[str, Axis]


def read_grid(lines: Sequence[str]) -> Grid:
    """A key that is added, rather than set, keeps a leading +."""
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    grid: Grid = {}
    for line in lines:
        try:
            with one_line_errors():
                # Only this form hands the override the config loader, which glob(...) needs.
                (override,) = parser.parse_overrides([line])
        except InputError as error:
            hint = "write key=value, and quote a value with special characters: key=\"'a=b'\""
            raise InputError(f"cannot read {line}: {hint} ({error})") from error
        if override.is_delete() or override.is_list_extend() or override.package:
            raise InputError(f"{line}: set the key to a value instead")
        key = override.key_or_group
        grid.pop(key, None)
        grid.pop(f"+{key}", None)
        adds = override.is_add() or override.is_force_add()
        if adds and key not in (*COMMAND_KEYS, "method", *GROUPS):
            key = f"+{key}"
        grid[key] = _axis(override, parser)
    return grid


def override_lines(params: Mapping[str, Any]) -> list[str]:
    """A config file's keys with their values, as they would be typed."""
    return [f"{key}={'null' if value is None else value}" for key, value in params.items()]


def _axis(override: Override, parser: OverridesParser) -> Axis:
    sweep = override.value()
    if not override.is_sweep_override():
        return Axis([sweep])
    line = override.input_line
    tags: set[str] = getattr(sweep, "tags", set())
    log = "log" in tags
    if isinstance(sweep, IntervalSweep):
        low = sweep.start
        high = sweep.end
        if low is None or high is None or not low <= high or (log and low <= 0):
            raise InputError(f"{line}: the range is empty, or its log undefined")
        if not math.isfinite(high - low):
            raise InputError(f"{line}: the range must be finite")
        return Axis(interval=(low, high), log=log, swept=True)

    shuffled = isinstance(sweep, ChoiceSweep | RangeSweep) and sweep.shuffle
    if isinstance(sweep, ChoiceSweep | RangeSweep):
        override = replace(override, _value=replace(sweep, shuffle=False))
    values = _listed(override, parser)
    step = _even_step(values) if override.is_range_sweep() else None
    if shuffled:
        # The same order every time, so that the sweep can be resumed.
        random.Random(0).shuffle(values)
    if log and len(values) > 1 and not (step and min(values) > 0):
        raise InputError(f"{line}: log needs an interval or a range of positive numbers")
    return Axis(values, log=log, swept=True, step=step)


def _listed(override: Override, parser: OverridesParser) -> list[Any]:
    values: list[Any]
    with one_line_errors():
        if override.is_range_sweep():
            values = list(itertools.islice(override.sweep_iterator(), MOST_JOBS + 1))
        else:
            texts = override.sweep_string_iterator()
            values = [parser.parse_override(f"key={text}").value() for text in texts]
    if not 0 < len(values) <= MOST_JOBS:
        raise InputError(f"{override.input_line}: give between 1 and {MOST_JOBS:,} values")
    return distinct(values)


def _even_step(values: Sequence[Any]) -> float | None:
    """A cast, as in int(range(0, 4, 1.5)), can leave a range uneven."""
    if len(values) < 2 or not all(type(value) in (int, float) for value in values):
        return None
    gaps = [abs(after - before) for before, after in itertools.pairwise(values)]
    return round(gaps[0], 12) if all(math.isclose(gap, gaps[0]) for gap in gaps) else None
