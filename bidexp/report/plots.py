"""The drawing that figures share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from bidexp.analysis import sampling
from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.tables import method_of
from bidexp.metrics import Metric
from bidexp.store.cells import Cell
from bidexp.store.lines import printable

#: Okabe and Ito's colours, which colour-blind readers can tell apart, and then Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#661100", "#117733"),
)
GREY = "#b8bcc0"
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    title: str
    draw: Callable[[Figure], None]
    note: str = ""


class Palette:
    """A method has one colour in all of a report's figures, and its settings differ by dashes.

    Where only one method ran, each of its settings has a colour instead.
    """

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        cells = [cell for comparison in comparisons for cell in comparison.cells]
        cells.sort(key=lambda cell: cell.job.number)
        self._methods = list(dict.fromkeys(map(method_of, cells)))
        self._settings: dict[str, list[str]] = {method: [] for method in self._methods}

    def style(self, cell: Cell, label: str) -> dict[str, Any]:
        method = method_of(cell)
        settings = self._settings[method]
        if label not in settings:
            settings.append(label)
        place = settings.index(label)
        if len(self._methods) == 1:
            return nth_style(place)
        first = nth_style(self._methods.index(method))
        dashes = _DASHES[(_DASHES.index(first["linestyle"]) + place) % len(_DASHES)]
        return first | {"linestyle": dashes}

    def colour(self, cell: Cell) -> str:
        """Its method's."""
        return str(nth_style(self._methods.index(method_of(cell)))["color"])

    @property
    def one_method(self) -> bool:
        return len(self._methods) == 1


def nth_style(place: int) -> dict[str, Any]:
    rounds, colour = divmod(place, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _DASHES[rounds % len(_DASHES)]}


def panels(figure: Figure, count: int, columns: int = 3, **shared: Any) -> list[Axes]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure.set_size_inches(max(3.5 * columns, 6), 2.8 * rows + 0.6)
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def draw_band(axes: Axes, cell: Cell, name: str, label: str, style: Mapping[str, Any]) -> None:
    """A cell's mean curve over repeats, in its 95% band."""
    mean, low, high = sampling.band(cell, name)
    marker = "o" if len(cell.steps) == 1 else None
    axes.plot(cell.steps, mean, label=printable(label), linewidth=1.4, marker=marker, **style)
    axes.fill_between(cell.steps, low, high, color=style["color"], alpha=0.13, linewidth=0)


def draw_faintly(axes: Axes, cells: Sequence[Cell], name: str) -> None:
    """The mean curves of the cells that the legend has no room for."""
    having = [cell for cell in cells if name in cell.metrics]
    lines = [np.column_stack([cell.steps, cell.curve(name).mean(axis=0)]) for cell in having]
    if lines:
        label = f"{len(cells):,} other cells"
        axes.add_collection(
            LineCollection(lines, colors=GREY, linewidths=0.5, label=label, zorder=0)
        )


def label_axes(axes: Axes, metric: Metric) -> None:
    axes.set(title=metric.title, xlabel="auctions", ylabel=metric.unit)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_locator(MaxNLocator(5))


def shared_legend(figure: Figure, axes: Sequence[Axes]) -> None:
    entries: dict[str, Any] = {}
    for one in axes:
        handles, labels = one.get_legend_handles_labels()
        entries |= zip(labels, handles, strict=True)
    fitting = int(figure.get_figwidth() * 13 // (max(map(len, entries), default=1) + 8))
    columns = max(1, min(fitting, 4))
    figure.set_figheight(figure.get_figheight() + 0.2 * (len(entries) // columns))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def dashed(colour: str, place: int) -> dict[str, Any]:
    return {"color": colour, "linestyle": _DASHES[place % len(_DASHES)]}
