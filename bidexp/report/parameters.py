"""Figures of what each swept key of a method does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bidexp.analysis.comparisons import Comparison, in_order
from bidexp.analysis.numbers import number
from bidexp.analysis.tables import method_of
from bidexp.config.keys import shorten, spell
from bidexp.report.curves import left_out
from bidexp.report.plots import Palette, Plot, dashed, draw_band, label_axes, nth_style, panels
from bidexp.store.cells import Cell
from bidexp.store.lines import printable

_MOST_FIGURES = 4
#: A key with more values than this is drawn as points, and has no heat map.
_MOST_VALUES = 8


def effects(comparisons: Sequence[Comparison], palette: Palette) -> Iterator[Plot]:
    """Figures 2, A.2.1 and A.2.2 of Park (2023), for whatever was swept."""
    tuned = [one for one in map(_most_swept, comparisons) if len(one.keys) > 1]
    for index, comparison in enumerate(tuned[:_MOST_FIGURES], 1):
        suffix = "" if index == 1 else f"_{index}"
        note = "For each value, the best cell that has it; a key of many values shows every cell."
        if not palette.one_method:
            note += " This is the most swept method; the table has the others."
        if index == _MOST_FIGURES:
            note += left_out(len(tuned), _MOST_FIGURES)
        title = comparison.titled("The effect of each parameter")
        yield Plot(f"effects{suffix}", title, partial(_draw_effects, comparison, palette), note)
        sizes = [len(_values(comparison, key)) for key in comparison.keys]
        if len(sizes) <= 3 and max(sizes) <= _MOST_VALUES:
            title = comparison.titled(f"Mean {comparison.metric.title.lower()} over the grid")
            yield Plot(
                f"grid{suffix}", title, partial(_draw_heat_maps, comparison), "Dark is good."
            )


def _most_swept(comparison: Comparison) -> Comparison:
    methods = list(map(method_of, comparison.cells))
    method = max(dict.fromkeys(methods), key=methods.count)
    cells = [cell for cell in comparison.cells if method_of(cell) == method]
    name = comparison.name if len(cells) == len(methods) else f"{method} {comparison.name}"
    return replace(comparison, name=name.strip(), cells=cells)


def _values(comparison: Comparison, key: str) -> list[object]:
    return in_order(cell.values.get(key) for cell in comparison.cells)


def _value(key: str, cell: Cell) -> object:
    return cell.values.get(key)


def _draw_effects(comparison: Comparison, palette: Palette, figure: Figure) -> None:
    keys = shorten(comparison.keys)
    metric = comparison.metric
    colour = palette.colour(comparison.cells[0])
    for axes, key in zip(panels(figure, len(keys), sharey=True), keys, strict=True):
        values = _values(comparison, key)
        if len(values) <= _MOST_VALUES - 2:
            best = comparison.best_by(partial(_value, key))
            for place, value in enumerate(values):
                # Among other methods, this one keeps its colour, and its values differ by dashes.
                style = nth_style(place) if palette.one_method else dashed(colour, place)
                draw_band(axes, best[value], metric.name, spell(value), style)
            label_axes(axes, metric)
            axes.legend(loc="upper left")
        else:
            cells = [cell for cell in comparison.cells if key in cell.values]
            scores = [cell.outcome.totals[metric.name] for cell in cells]
            places = [cell.values[key] for cell in cells]
            if any(isinstance(place, str) for place in places):
                places = [printable(spell(place)) for place in places]
            axes.scatter(places, scores, s=12, color=colour)
        axes.set(title=keys[key], ylabel=metric.title)


def _draw_heat_maps(comparison: Comparison, figure: Figure) -> None:
    """Two keys of the grid, for each value of a third."""
    if len(comparison.keys) == 2:
        _draw_heat_map(panels(figure, 1)[0], comparison, comparison.cells)
        return
    outer = comparison.keys[0]
    values = _values(comparison, outer)
    for axes, value in zip(panels(figure, len(values)), values, strict=True):
        _draw_heat_map(
            axes, comparison, [c for c in comparison.cells if c.values.get(outer) == value]
        )
        axes.set_title(printable(f"{shorten(comparison.keys)[outer]} = {spell(value)}"))


def _draw_heat_map(axes: Axes, comparison: Comparison, cells: Sequence[Cell]) -> None:
    *_, down, across = comparison.keys
    rows = _values(comparison, down)
    columns = _values(comparison, across)
    name = comparison.metric.name
    # Cells that never learn would otherwise take the whole colour scale.
    best = comparison.cells[0].outcome.totals[name]
    poor = comparison.cells[len(comparison.cells) * 3 // 4].outcome.totals[name]
    grid = np.full((len(rows), len(columns)), np.nan)
    for cell in (cell for cell in cells if {down, across} <= cell.values.keys()):
        row = rows.index(cell.values[down])
        column = columns.index(cell.values[across])
        score = cell.outcome.totals[name]
        grid[row, column] = (poor - score) / (poor - best or 1)
        ink = "white" if grid[row, column] > 0.6 else "black"
        axes.text(column, row, number(score), ha="center", va="center", color=ink, size=8)
    axes.imshow(grid, cmap="Blues", vmin=0, vmax=1, origin="lower", aspect="auto")
    axes.set_xticks(range(len(columns)), [printable(spell(value)) for value in columns])
    axes.set_yticks(range(len(rows)), [printable(spell(value)) for value in rows])
    short = shorten(comparison.keys)
    axes.set(xlabel=short[across], ylabel=short[down])
