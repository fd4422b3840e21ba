"""Splits a search by the keys that change its problem, so that each problem gets a winner.

An easier market is no better setting. Which keys those are is found by trying them: each job
states its problem, and a key changes it if the statement changes.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bidexp.config.keys import Config, distinct, group_labels
from bidexp.interfaces import InputError

from .axes import Axis, Grid
from .plan import Planner
from .space import Point, Space

_MOST_PROBLEMS = 200


@dataclass(frozen=True)
class Subspace:
    """The part of a search's space that poses one problem."""

    name: str  # what sets it apart from the others
    space: Space
    problem_keys: frozenset[str]


def split(space: Space, planner: Planner) -> list[Subspace]:
    found: dict[str, list[tuple[Grid, Config]]] = {}
    everywhere: set[str] = set()
    for grid in space.grids:
        keys = _problem_keys(replace(space, grids=[grid]), planner)
        everywhere |= set(keys)
        for values in _combinations(grid, keys):
            first = _first(space, grid, values)
            found.setdefault(planner.plan(first).problem.key, []).append((grid, first.overrides))
    groups = [_grids(members, everywhere) for members in found.values()]
    corners = [list(replace(space, grids=grids).corners()) for grids in groups]
    names = group_labels([[point.cell for point in points] for points in corners])
    return [
        Subspace(name, replace(space, grids=grids), frozenset(everywhere))
        for name, grids in zip(names, groups, strict=True)
    ]


def _problem_keys(space: Space, planner: Planner) -> list[str]:
    (grid,) = space.grids
    keys = []
    branches = [_first(space, grid, chosen).overrides for _, chosen in space.branches()]
    for key in (key for key, axis in grid.items() if axis.swept):
        for start in (start for start in branches if key in start):
            options = {k: value for k, value in start.items() if space.composer.is_group(k)}
            points = (_first(space, grid, options | {key: value}) for value in grid[key].ends)
            if len({planner.plan(point).problem.key for point in points}) > 1:
                keys.append(key)
                break
    return keys


def _combinations(grid: Grid, keys: Sequence[str]) -> Iterator[Config]:
    for key in keys:
        if grid[key].interval is not None:
            raise InputError(
                f"{key}: it changes the problem, so it cannot be tuned; "
                "list its values, and each gets a winner of its own"
            )
    if math.prod(len(grid[key].values) for key in keys) > _MOST_PROBLEMS:
        raise InputError(f"{', '.join(keys)}: a search may have {_MOST_PROBLEMS} problems")
    for values in itertools.product(*(grid[key].values for key in keys)):
        yield dict(zip(keys, values, strict=True))


def _first(space: Space, grid: Grid, values: Config) -> Point:
    """The cell with these values, and the first value of every other key."""
    fixed = {key: Axis([value]) for key, value in values.items()}
    return space.sample(grid | fixed, lambda key, axis: axis.ends[0])


def _grids(members: Sequence[tuple[Grid, Config]], keys: set[str]) -> list[Grid]:
    """Each grid, narrowed to those values of `keys` that pose this problem."""
    grids = []
    for _, group in itertools.groupby(members, key=lambda member: id(member[0])):
        originals, starts = zip(*group, strict=True)
        grid = originals[0]
        chosen = [{key: start[key] for key in start if key in keys} for start in starts]
        combinations = distinct(chosen)
        axes = {key: distinct([one[key] for one in combinations if key in one]) for key in keys}
        axes = {key: values for key, values in axes.items() if values}
        if math.prod(map(len, axes.values())) == len(combinations):
            # As one grid, its choices share what the sampler learns of the other keys.
            grids.append(grid | {k: Axis(v, swept=len(v) > 1) for k, v in axes.items()})
        else:
            grids += [grid | {k: Axis([v]) for k, v in values.items()} for values in combinations]
    return grids
