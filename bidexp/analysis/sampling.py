"""A cell's figures with intervals, where a valid method for one exists."""

import numpy as np

from bidexp.analysis.intervals import Interval, Sample, clip
from bidexp.interfaces import Array
from bidexp.metrics import BUDGET, Metric
from bidexp.store.cells import Cell

#: A log's interval needs this many blocks, and this many of the rare events behind a figure.
LEAST_BLOCKS, LEAST_EVENTS = 5, 10


def sample(cell: Cell, name: str) -> Sample:
    """A final figure, with the draws that pair it with other cells of its problem."""
    curve = cell.curve(name)
    if cell.problem.sampling == "repeats":
        return Sample.of(curve[:, -1])
    metric = cell.metrics[name]
    if metric.noise is None:
        return _over_blocks(cell, metric, curve)
    mean = curve[:, -1].mean()
    noisier = sample(cell, metric.noise)
    return Sample(mean, [draws - noisier.mean + mean for draws in noisier.sources])


def interval(cell: Cell, name: str) -> Interval:
    metric = cell.metrics[name]
    if too_few_events(cell, metric):
        return Interval(cell.outcome.totals[name])
    high = _bound(cell, metric.high)
    return sample(cell, name).interval().within(metric.low, None if high is None else high[-1])


def band(cell: Cell, name: str) -> tuple[Array, Array, Array]:
    """The mean curve and the ends of its band, each [recorded step]. A log has no band."""
    metric = cell.metrics[name]
    repeats = Sample.of(cell.curve(name))
    half = repeats.half_width() if cell.problem.sampling == "repeats" else np.nan
    ends = np.array([repeats.mean - half, repeats.mean + half])
    low, high = clip(repeats.mean, ends, metric.low, _bound(cell, metric.high))
    return repeats.mean, low, high


def never_bidding(cell: Cell, name: str) -> Interval | None:
    """What staying out of every auction would give, if the metric declares that."""
    level = cell.metrics[name].never_bidding
    if isinstance(level, str):
        return interval(cell, level) if level in cell.metrics else None
    return None if level is None else Interval(level)


def too_few_events(cell: Cell, metric: Metric) -> bool:
    """With a handful of conversions, a log's total is far from normal."""
    events = cell.outcome.totals.get(metric.events or "", np.inf)
    return cell.problem.sampling == "blocks" and events < LEAST_EVENTS


def block_ends(cell: Cell) -> Array:
    """Where a log's independent blocks end, as positions among the recorded steps.

    Within an episode, money spent in one block is missing from the next. Only whole episodes
    are independent, and a short last one, which has all the money, is unlike the others.
    """
    budget = cell.problem.budgets[0]
    episode = budget["episode"] if budget else 1
    if episode == "day":
        return np.flatnonzero(np.isin(cell.steps, cell.outcome.facts["days"]))
    return np.flatnonzero(cell.steps % episode == 0)


def _over_blocks(cell: Cell, metric: Metric, curve: Array) -> Sample:
    """Batch means over blocks of time, and a learner's own randomness over its repeats."""
    finals = curve[:, -1]
    ends = block_ends(cell)
    # A cap on exploring has episodes of its own, which the blocks do not follow.
    capped_apart = metric.high == BUDGET.name and not cell.problem.budgets[0]
    # What a learner wins and spends follows from all that it has seen, so its blocks hang
    # together. Only the noise of conversions, which is fresh in each block, outweighs that.
    steered = cell.outcome.facts.get("learns") and not metric.events
    additive = metric.aggregation in ("sum", "mean")
    if len(ends) < LEAST_BLOCKS or capped_apart or steered or not additive:
        return Sample(finals.mean())
    steps = cell.steps[ends]
    totals = curve.mean(axis=0)[ends]
    if metric.aggregation == "mean":
        totals = totals * steps / cell.steps[-1]
    # Each block is held against its own share of the total, since blocks differ in length.
    residuals = np.diff(totals - totals[-1] * steps / steps[-1], prepend=0)
    # The blocks may stop short of the end, and the variance grows with the length.
    scale = len(ends) * np.sqrt(cell.steps[-1] / steps[-1])
    blocks = finals.mean() + scale * residuals
    return Sample(finals.mean(), [blocks, finals] if np.ptp(finals) > 0 else [blocks])


def _bound(cell: Cell, bound: float | str | None) -> Array | None:
    """[recorded step]"""
    if bound == "step":
        return cell.steps
    if isinstance(bound, str):
        return cell.curve(bound).max(axis=0) if bound in cell.metrics else None
    return None if bound is None else np.full(len(cell.steps), bound)
