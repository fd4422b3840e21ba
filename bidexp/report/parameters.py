"""Sections on what each swept parameter does."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.results import Cell
from bidexp.config.keys import shorten, spell
from bidexp.report.comparison import (
    MOST_GROUPS,
    NEVER,
    intervals,
    never_bidding,
    optimism,
)
from bidexp.report.document import Block, Plot, Table
from bidexp.report.groups import Group, Sweep, in_order, number, summary
from bidexp.report.plots import COLOURS, MOST_CURVES, bands, panels, title

_TERMS = ("exploration.c_alc", "exploration.c_opt", "exploration.c_over")


def ablation(sweep: Sweep) -> Iterator[Block]:
    """Table 2 of the thesis, when the sweep has each of the three terms both on and off."""
    for index, group in enumerate(sweep.auctions[:MOST_GROUPS], 1):
        if not set(_TERMS) <= set(group.keys) or "method" in group.keys:
            continue
        best = group.best_by(lambda cell: tuple(bool(cell.values.get(term)) for term in _TERMS))
        if len(best) < 2 ** len(_TERMS):
            continue
        rows = []
        for pattern in sorted(best, key=lambda pattern: (sum(pattern), pattern)):
            cell = best[pattern]
            terms = [term.split(".")[1] for term in itertools.compress(_TERMS, pattern)]
            rows.append(
                {
                    "terms in use": ", ".join(terms) or "none",
                    sweep.objective: summary(cell.total(sweep.objective)),
                }
                | {short: spell(cell.values[key]) for key, short in shorten(group.keys).items()}
            )
        rows.append({"terms in use": NEVER, sweep.objective: never_bidding(sweep, group)})
        yield Table(
            "ablation" if index == 1 else f"ablation_{index}",
            group.titled("Ablation: the best cell for each set of terms (Table 2)"),
            rows,
            f"{intervals(sweep)} {optimism(len(group.cells))}",
            headline=True,
        )


def effects(sweep: Sweep) -> Iterator[Block]:
    """Figure 2 of the thesis, for whatever was swept."""
    for index, group in enumerate(_tuned(sweep), 1):
        note = "For each value, the best cell that has it; a key of many values shows every cell."
        draw = partial(_draw_effects, group, sweep.objective)
        name = "effects" if index == 1 else f"effects_{index}"
        yield Plot(name, group.titled("The effect of each parameter"), draw, note)


def heat_maps(sweep: Sweep) -> Iterator[Block]:
    """The thesis's Figures A.2.1 and A.2.2: two keys of a grid, for each value of a third."""
    for index, group in enumerate(_tuned(sweep), 1):
        keys = [key for key in group.keys if len(_values(group, key)) <= MOST_CURVES]
        if 2 <= len(keys) == len(group.keys) <= 3:
            draw = partial(_draw_heat_maps, group, sweep.objective)
            name = "grid" if index == 1 else f"grid_{index}"
            yield Plot(name, group.titled(f"Mean {sweep.objective} over the grid"), draw)


def _tuned(sweep: Sweep) -> list[Group]:
    """The most-swept method of each group, where at least two of its keys vary."""
    tuned = []
    for group in sweep.auctions[:MOST_GROUPS]:
        names = [cell.values["method"] for cell in group.cells]
        method = max(names, key=names.count)
        cells = [cell for cell in group.cells if cell.values["method"] == method]
        name = f"{method} {group.name}".strip() if len(cells) < len(names) else group.name
        tuned.append(Group(name, cells))
    return [g for g in tuned if len(g.keys) > 1 and not (sweep.searched and "holdout" in g.name)]


def _values(group: Group, key: str) -> list[object]:
    return in_order(cell.values.get(key) for cell in group.cells)


def _draw_effects(group: Group, objective: str, figure: Figure) -> None:
    keys = shorten(group.keys)
    for axes, key in zip(panels(figure, len(keys), sharey=True), keys, strict=True):
        values = _values(group, key)
        if len(values) <= MOST_CURVES - 2:
            best = group.best_by(partial(_value, key))
            bands(axes, {spell(value): best[value] for value in values}, objective)
            axes.legend(loc="upper left")
        else:
            cells = [cell for cell in group.cells if key in cell.values]
            scores = [cell.outcome.totals[objective] for cell in cells]
            axes.scatter([cell.values[key] for cell in cells], scores, s=12, color=COLOURS[0])
        axes.set(title=keys[key], ylabel=title(objective))


def _value(key: str, cell: Cell) -> object:
    return cell.values.get(key)


def _draw_heat_maps(group: Group, objective: str, figure: Figure) -> None:
    short = shorten(group.keys)
    *outer, down, across = group.keys
    slices = _values(group, outer[0]) if outer else [None]
    rows, columns = _values(group, down), _values(group, across)
    scores = [cell.outcome.totals[objective] for cell in group.cells]
    # Cells that never learn would otherwise take the whole colour scale.
    low, high = np.quantile(scores, [0, 0.75] if scores[0] <= scores[-1] else [1, 0.25])
    for axes, value in zip(panels(figure, len(slices)), slices, strict=True):
        grid = np.full((len(rows), len(columns)), np.nan)
        for cell, score in zip(group.cells, scores, strict=True):
            here = not outer or cell.values.get(outer[0]) == value
            if here and down in cell.values and across in cell.values:
                row, column = rows.index(cell.values[down]), columns.index(cell.values[across])
                grid[row, column] = closeness = (high - score) / (high - low or 1)
                ink = "white" if closeness > 0.6 else "black"
                axes.text(column, row, number(score), ha="center", va="center", color=ink, size=8)
        axes.imshow(grid, cmap="Blues", vmin=0, vmax=1, origin="lower", aspect="auto")
        axes.set_xticks(range(len(columns)), map(spell, columns))
        axes.set_yticks(range(len(rows)), map(spell, rows))
        heading = f"{short[outer[0]]} = {spell(value)}" if outer else ""
        axes.set(xlabel=short[across], ylabel=short[down], title=heading)
