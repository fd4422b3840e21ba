"""The drawing that sections share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from bidexp.analysis.intervals import half_width
from bidexp.analysis.results import Cell

#: More curves than this in one plot cannot be told apart.
MOST_CURVES = 8
#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")

_TITLES = {
    "best_ad_rate": "Rate of choosing the best ad",
    "rate_error": "Error of the rate estimate",
    "allocation_regret": "Regret from ad choice",
    "bidding_regret": "Regret from bidding",
}


def title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def panels(figure: Figure, count: int, columns: int = 3, **shared: Any) -> list[Axes]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure.set_size_inches(max(3.5 * columns, 6), 2.8 * rows + 0.6)
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def bands(axes: Axes, cells: Mapping[str, Cell], name: str, per_auction: bool = False) -> None:
    """Each cell's mean curve over repeats, in a 95% band."""
    for colour, (text, cell) in zip(COLOURS, cells.items(), strict=False):
        if name in cell.curves:
            steps, samples = cell.curve(name)
            if per_auction:
                samples = np.diff(samples, prepend=0) / np.diff(steps, prepend=0)
            mean, half = samples.mean(axis=0), half_width(samples)
            axes.plot(steps, mean, color=colour, label=text, linewidth=1.4)
            axes.fill_between(
                steps, mean - half, mean + half, color=colour, alpha=0.13, linewidth=0
            )
    axes.set(title=title(name), xlabel="auctions")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def shared_legend(figure: Figure, axes: Sequence[Axes]) -> None:
    entries: dict[str, Any] = {}
    for one in axes:
        handles, labels = one.get_legend_handles_labels()
        entries |= zip(labels, handles, strict=True)
    fitting = int(figure.get_figwidth() * 13 // (max(map(len, entries), default=1) + 8))
    columns = max(1, min(fitting, 4))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
