"""Figures for markets of several learners, and for capped spending."""

from collections.abc import Iterator, Sequence
from functools import partial
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.markets import has_bound, share_of_bound
from bidexp.report.curves import draw_metric, left_out, named
from bidexp.report.plots import Palette, Plot, label_axes, panels, shared_legend
from bidexp.store.lines import printable

_MOST_PANELS = 24


def revenue(comparisons: Sequence[Comparison], palette: Palette) -> Iterator[Plot]:
    shared = [one for one in comparisons if {"agent", "welfare"} <= set(one.cells[0].curves)]
    if shared:
        note = "Means over repeats." + left_out(len(shared), _MOST_PANELS // 2)
        draw = partial(_draw_revenue, shared[: _MOST_PANELS // 2], palette)
        yield Plot("revenue", "Revenue and welfare over time", draw, note)


def pacing(comparisons: Sequence[Comparison], palette: Palette) -> Iterator[Plot]:
    capped = [
        one for one in comparisons if len(one.problem.budgets) == 1 and one.problem.budgets[0]
    ]
    if capped:
        note = left_out(len(capped), _MOST_PANELS)
        draw = partial(_draw_pace, capped[:_MOST_PANELS], palette)
        yield Plot("pacing", "Spend against an even plan", draw, note)
    bounded = list(filter(has_bound, capped))
    if len(bounded) > 1:
        note = "Bars are 95% intervals." + left_out(len(bounded), _MOST_PANELS)
        if any(len(named(one)) < len(one.cells) for one in bounded):
            note += " It has the cells that the learning curves name; the table has them all."
        draw = partial(_draw_shares, bounded[:_MOST_PANELS], palette)
        yield Plot("bound", "Profit as a share of the bound", draw, note)


def _draw_pace(comparisons: Sequence[Comparison], palette: Palette, figure: Figure) -> None:
    axes = panels(figure, len(comparisons))
    for one, comparison in zip(axes, comparisons, strict=True):
        draw_metric(one, comparison, "spend", palette)
        cell = comparison.cells[0]
        one.plot(cell.steps, cell.curve("plan").mean(axis=0), "k:", label="plan")
        one.set_title(fill(printable(comparison.titled("Spend")), 36))
    shared_legend(figure, axes)


def _draw_shares(comparisons: Sequence[Comparison], palette: Palette, figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    figure.set_figwidth(max(6, 1.4 * len(comparisons)))
    for place, comparison in enumerate(comparisons):
        cells = sorted(named(comparison), key=lambda cell: cell.job.number)
        width = 0.8 / len(cells)
        for index, cell in enumerate(cells):
            label = comparison.label(cell)
            share = share_of_bound(cell)
            errors = [[share.mean - share.low], [share.high - share.mean]]
            colour = palette.style(cell, label)["color"]
            hatch = None if palette.one_method else ("", "//", "..", "xx")[index % 4]
            middle = place - 0.4 + width * (index + 0.5)
            bar = {"yerr": errors, "color": colour, "hatch": hatch, "label": printable(label)}
            axes.bar(middle, share.mean, 0.92 * width, **bar)
    names = [fill(printable(comparison.name), 18) for comparison in comparisons]
    axes.set_xticks(range(len(comparisons)), names)
    axes.set(ylabel="profit / bound")
    shared_legend(figure, [axes])


def _draw_revenue(comparisons: Sequence[Comparison], palette: Palette, figure: Figure) -> None:
    axes = panels(figure, 2 * len(comparisons), columns=2)
    pairs = [(one, name) for one in comparisons for name in ("spend", "welfare")]
    for one, (comparison, name) in zip(axes, pairs, strict=True):
        for cell in comparison.cells:
            label = comparison.label(cell)
            per_auction = np.diff(cell.curve(name).mean(axis=0), prepend=0)
            per_auction /= np.diff(cell.steps, prepend=0)
            one.plot(cell.steps, per_auction, label=printable(label), **palette.style(cell, label))
        label_axes(one, comparison.cells[0].metrics[name])
        heading = f"{'Revenue' if name == 'spend' else 'Welfare'} per auction"
        one.set_title(fill(printable(comparison.titled(heading)), 36))
    shared_legend(figure, axes)
