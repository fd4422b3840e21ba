"""Figures that compare cells: where each stands in each market, and how it got there."""

from collections.abc import Iterator, Sequence
from functools import partial
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.sampling import never_bidding
from bidexp.analysis.tables import method_of
from bidexp.report.plots import (
    Palette,
    Plot,
    draw_band,
    draw_faintly,
    label_axes,
    panels,
    shared_legend,
)
from bidexp.store.cells import Cell
from bidexp.store.lines import printable

#: More curves than this in one plot cannot be told apart, unless each is a method of its own.
_MOST_CURVES = 12
#: Comparisons that get a figure of every curve, and a panel in the overview.
_MOST_FIGURES, _MOST_PANELS = 8, 48


def overview(comparisons: Sequence[Comparison], palette: Palette) -> Iterator[Plot]:
    """The objective's curves in every comparison, side by side."""
    if len(comparisons) < 2:
        return
    note = "A panel for each comparison, in 95% bands where there are repeats to give them."
    note += left_out(len(comparisons), _MOST_PANELS)
    draw = partial(_draw_overview, comparisons[:_MOST_PANELS], palette)
    yield Plot("markets", "Every comparison", draw, note)


def learning(comparisons: Sequence[Comparison], palette: Palette) -> Iterator[Plot]:
    """Figure 1 of Park (2023)."""
    for index, comparison in enumerate(comparisons[:_MOST_FIGURES], 1):
        note = "Means over repeats, in 95% bands. Rates are averages since the previous point."
        if comparison.problem.sampling == "blocks":
            note = "A log is one world, so its curves have no bands."
        if len(named(comparison)) < len(comparison.cells):
            note += " The cells that the legend does not name are drawn in grey."
        if index == _MOST_FIGURES:
            note += left_out(len(comparisons), _MOST_FIGURES)
        name = "curves" if index == 1 else f"curves_{index}"
        draw = partial(_draw_learning, comparison, palette)
        yield Plot(name, comparison.titled("Learning curves"), draw, note)


def left_out(count: int, most: int) -> str:
    if count <= most:
        return ""
    return (
        f" Only the first {most} of {count:,} comparisons are drawn like this; "
        "the tables and curves.parquet have them all."
    )


def named(comparison: Comparison) -> list[Cell]:
    """The cells that get a colour: all, each method's best, or five from the best to the worst."""
    cells = comparison.cells
    if len(cells) > _MOST_CURVES:
        cells = list(comparison.best_by(method_of).values())
    if len(cells) == 1 < len(comparison.cells):
        ranks = np.linspace(0, len(comparison.cells) - 1, 5).round().astype(int)
        cells = [comparison.cells[rank] for rank in ranks]
    return cells


def draw_metric(axes: Axes, comparison: Comparison, name: str, palette: Palette) -> None:
    """One metric's curve in every cell of a comparison."""
    coloured = named(comparison)
    for cell in sorted(coloured, key=lambda cell: cell.job.number):
        label = comparison.label(cell)
        style = palette.style(cell, label)
        if name in cell.metrics:
            draw_band(axes, cell, name, label, style)
    draw_faintly(axes, [cell for cell in comparison.cells if cell not in coloured], name)
    having = next((cell for cell in comparison.cells if name in cell.metrics), None)
    if having:
        label_axes(axes, having.metrics[name])


def _draw_never_bidding(axes: Axes, comparison: Comparison) -> None:
    cell = comparison.cells[0]
    level = comparison.metric.never_bidding
    if never_bidding(cell, comparison.metric.name) is None:
        return
    if isinstance(level, str):
        curve = cell.curve(level).mean(axis=0)
    else:
        curve = np.full(len(cell.steps), level)
    axes.plot(cell.steps, curve, color="#555555", ls=(0, (1, 2)), lw=1.2, label="never bidding")


def _draw_overview(comparisons: Sequence[Comparison], palette: Palette, figure: Figure) -> None:
    axes = panels(figure, len(comparisons))
    for one, comparison in zip(axes, comparisons, strict=True):
        draw_metric(one, comparison, comparison.metric.name, palette)
        _draw_never_bidding(one, comparison)
        one.set(title=fill(printable(comparison.name), 36), ylabel=comparison.metric.title)
    shared_legend(figure, axes)


def _draw_learning(comparison: Comparison, palette: Palette, figure: Figure) -> None:
    charted = (m.name for cell in comparison.cells for m in cell.outcome.metrics if m.charted)
    names = list(dict.fromkeys([comparison.metric.name, *charted]))
    axes = panels(figure, len(names), columns=4 if len(names) in (4, 7, 8) else 3)
    for one, name in zip(axes, names, strict=True):
        draw_metric(one, comparison, name, palette)
    _draw_never_bidding(axes[0], comparison)
    shared_legend(figure, axes)
