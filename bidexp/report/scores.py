"""A benchmark's picture of strengths and weaknesses."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.numbers import number
from bidexp.analysis.scores import ALL, FLOOR, Scores
from bidexp.report.plots import Plot
from bidexp.store.lines import printable


def heat_map(scores: Scores) -> Plot:
    note = "Blue earns money and red loses it. Bold is each market's highest score."
    return Plot("benchmark", "Strengths and weaknesses", partial(_draw, scores), note)


def _draw(scores: Scores, figure: Figure) -> None:
    methods = scores.methods
    markets = scores.rows
    means = np.array([[scores.score(one, market).mean for market in markets] for one in methods])
    figure.set_size_inches(3.2 + 0.5 * len(markets), 1.5 + 0.34 * len(methods))
    axes = figure.subplots()
    axes.imshow(means, cmap="RdBu", vmin=FLOOR, vmax=1, aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        text = number(mean, like=10.0 if abs(mean) < 10 else 1e3) or "none"
        colour = "white" if abs(mean) > 0.6 else "black"
        weight = "bold" if mean == np.nanmax(means[:, column]) else "normal"
        axes.text(column, row, text, ha="center", va="center", color=colour, weight=weight, size=8)
    if ALL in markets:
        axes.axvline(len(markets) - 1.5, color="white", linewidth=4)
    axes.set_xticks(range(len(markets)), map(printable, markets), rotation=40, ha="right")
    axes.set_yticks(range(len(methods)), map(printable, methods))
    axes.set_title("Share of the attainable profit")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
