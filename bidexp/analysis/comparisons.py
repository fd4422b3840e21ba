"""Sorts a sweep's cells into comparisons: those that faced the same problem, best first."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from bidexp.analysis import sampling
from bidexp.analysis.intervals import Interval, Sample
from bidexp.analysis.screening import Verdict, screen
from bidexp.config.keys import group_labels, label
from bidexp.config.problem import Problem
from bidexp.metrics import Metric
from bidexp.store.cells import Cell, varying

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Only these cells are ever paired or ranked together."""

    number: int
    name: str  # what sets it apart from the sweep's other comparisons
    metric: Metric
    cells: list[Cell]

    @property
    def problem(self) -> Problem:
        return self.cells[0].problem

    @cached_property
    def keys(self) -> list[str]:
        """What varies within it."""
        return varying(self.cells)

    @property
    def overspends(self) -> bool:
        return _overspends(self.cells[0])

    @cached_property
    def samples(self) -> list[Sample]:
        return [sampling.sample(cell, self.metric.name) for cell in self.cells]

    @cached_property
    def intervals(self) -> list[Interval]:
        """Each holds by itself, and carries the differences between worlds."""
        return [sampling.interval(cell, self.metric.name) for cell in self.cells]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        if not self.pairs:
            return [""] * len(self.cells)
        return screen(self.samples, self.metric.sign)

    @cached_property
    def pairs(self) -> bool:
        """Whether differences between its cells have valid intervals."""
        sampled = all(sample.sources for sample in self.samples)
        return sampled and any(interval.known for interval in self.intervals)

    def verdict(self, cell: Cell) -> Verdict:
        return self.verdicts[self._rank[cell]]

    def interval(self, cell: Cell) -> Interval:
        return self.intervals[self._rank[cell]]

    def lead(self, cell: Cell, other: Cell, among: int = 1) -> Interval:
        """How much better `cell` is, paired. `among` such intervals hold together."""
        first = self.samples[self._rank[cell]]
        second = self.samples[self._rank[other]]
        gap = second - first if self.metric.sign > 0 else first - second
        return gap.interval(0.025 / among) if self.pairs else Interval(float(gap.mean))

    @cached_property
    def _rank(self) -> dict[Cell, int]:
        return {cell: rank for rank, cell in enumerate(self.cells)}

    def label(self, cell: Cell) -> str:
        """What ran, and what sets it apart."""
        keys = {*cell.job.record.config.method, *self.keys}
        if cell.values.get("stage") != "default":
            keys.discard("stage")
        return label({key: value for key, value in cell.values.items() if key in keys})

    def best_by(self, trait: Callable[[Cell], K]) -> dict[K, Cell]:
        """The best cell for each value of a trait, best first."""
        best: dict[K, Cell] = {}
        for cell in self.cells:
            best.setdefault(trait(cell), cell)
        return best

    def titled(self, title: str) -> str:
        return f"{title}: {self.name}" if self.name else title


def comparisons(cells: Sequence[Cell], objective: str | None) -> list[Comparison]:
    """Every cell is in one. It is ranked by `objective` if it has that, or else by its env's."""
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        ranked_by = objective if objective in cell.outcome.totals else cell.problem.objective
        groups.setdefault((cell.problem.key, str(ranked_by)), []).append(cell)
    found: list[Comparison] = []
    names = group_labels([list(map(_naming, members)) for members in groups.values()])
    for (_, ranked_by), members in groups.items():
        metric = members[0].metrics[ranked_by]
        members.sort(key=lambda cell: metric.sign * cell.outcome.totals[metric.name])
        found.append(Comparison(len(found) + 1, names[len(found)], metric, members))
    return found


def in_order(values: Iterable[Any]) -> list[Any]:
    """Distinct values: numbers rising, then text."""
    return sorted(set(values) - {None}, key=lambda value: (isinstance(value, str), value))


def _overspends(cell: Cell) -> bool:
    return any(budget and budget.get("overspends") for budget in cell.problem.budgets)


def _naming(cell: Cell) -> dict[str, Any]:
    """A study's default runs beside its finalists, and does not rename their stage."""
    values = cell.values | {"overspends": "yes" if _overspends(cell) else None}
    return values | ({"stage": "holdout"} if values.get("stage") == "default" else {})
