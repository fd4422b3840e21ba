"""A benchmark's suite of markets, and the job of each method in each of them."""

from dataclasses import dataclass
from typing import Any

from bidexp.config.build import Misfit
from bidexp.config.keys import MONEY_KEYS, Config, label
from bidexp.interfaces import InputError

from .axes import Grid, override_lines, read_grid
from .options import Suite
from .plan import Planned, Planner
from .space import Point, Space

_SIZES = ("steps", "repeats", "seed", "points")
#: Paces a method that brings no budget controller of its own.
_PACER = "dual"


@dataclass(frozen=True)
class Entry:
    """One method in one market."""

    method: str  # its label
    market: str
    untuned: Planned | None
    search: Grid  # empty if it is not to be tuned
    misfit: str = ""  # why it cannot run there, if it has no job


@dataclass(frozen=True)
class Selection:
    """What a benchmark's command line asks for."""

    methods: list[Point]
    markets: list[str]
    ranges: Grid  # typed intervals, which join each method's own search space

    @classmethod
    def read(cls, suite: Suite, space: Space) -> "Selection":
        typed = {key: axis for grid in space.grids for key, axis in grid.items()}
        for key, axis in typed.items():
            if changes_market(key):
                raise InputError(f"{key}: the benchmark's markets are fixed; choose with market=")
            if key.lstrip("+") in _SIZES and axis.swept:
                raise InputError(f"{key}: a benchmark has one value of this")
        markets = typed["market"].values if "market" in typed else list(suite.markets)
        for market in (str(name) for name in markets if str(name) not in suite.markets):
            raise InputError(f"market: no market {market}; choose from {', '.join(suite.markets)}")
        space = space.without({"market"})
        for error in space.missing().values():
            raise error
        ranges = {key: axis for key, axis in typed.items() if axis.interval}
        return cls(space.without(set(ranges)).points(), markets, ranges)

    def entries(self, suite: Suite, planner: Planner) -> list[Entry]:
        """Raises `InputError` for a method that fits no market."""
        entries = []
        for method in self.methods:
            search = _search_space(method, planner, self.ranges)
            own = [_entry(method, name, suite, search, planner) for name in self.markets]
            if not any(entry.untuned for entry in own):
                raise InputError(own[0].misfit)
            entries += own
        return entries


def changes_market(key: str) -> bool:
    key = key.lstrip("+")
    return key.split(".")[0] == "env" or key in MONEY_KEYS


def _search_space(method: Point, planner: Planner, ranges: Grid) -> Grid:
    """A key that was typed stays as typed, and one whose option was replaced is left out."""
    composer = planner.composer
    preset = {key: value for key, value in method.overrides.items() if key == "method"}
    declared = read_grid(override_lines(composer.search_space(method.overrides)))
    for key, axis in declared.items():
        if composer.is_group(key) or changes_market(key) or key in _SIZES or not axis.swept:
            raise InputError(f"search.{key}: give a range or a choice for a key of a component")
        if not composer.has(preset, key) and not composer.has(method.overrides, key):
            raise InputError(f"search.{composer.unknown(preset, key)}")
    free = {key: axis for key, axis in (declared | ranges).items() if key not in method.overrides}
    return {key: axis for key, axis in free.items() if composer.has(method.overrides, key)}


def _entry(method: Point, market: str, suite: Suite, search: Grid, planner: Planner) -> Entry:
    settings = suite.markets[market].overrides
    name = label(planner.config(method).method | method.cell)
    overrides = _with_budget(method.overrides, settings, planner) | settings
    try:
        planned = planner.plan(Point(overrides, method.cell | {"market": market}))
    except Misfit as error:
        return Entry(name, market, None, {}, str(error))

    sizes = {key: planned.record.config.values[key] for key in _SIZES}
    plain = _with_budget({"method": "bayes"}, settings, planner) | settings | sizes
    if planner.plan(Point(plain, {})).problem != planned.problem:
        raise InputError(f"{name} changes the market {market} or its budget, so it has no score")
    own_search = {key: one for key, one in search.items() if planner.composer.has(overrides, key)}
    return Entry(name, market, planned, own_search)


def _with_budget(overrides: Config, market: dict[str, Any], planner: Planner) -> Config:
    """A controller of a cap runs only where there is one, and every cap has a controller."""
    capped = any(key in market for key in MONEY_KEYS)
    if capped == planner.composer.has(overrides, "budget.share"):
        return overrides
    others = {key: value for key, value in overrides.items() if not key.startswith("budget.")}
    return others | {"budget": _PACER if capped else "none"}
