"""The figure of budgeted learning: each policy's value against the budget."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.keywords import Budget
from bidexp.config.keys import spell
from bidexp.report.plots import Palette, Plot, panels
from bidexp.store.lines import printable

#: Line and marker of each exact value.
_REFERENCES = {"LP bound": (":", ""), "optimum": ("", "D"), "no exploration": ("-.", "")}


def values(budgets: Sequence[Budget], palette: Palette) -> Iterator[Plot]:
    if len(budgets) > 1 and len({budget.arms for budget in budgets}) == 1:
        ordered = sorted(budgets, key=lambda budget: budget.total)
        note = "Policies' values are sampled, and bars are 95% intervals. Grey marks are exact."
        yield Plot("values", "Value against budget", partial(_draw, ordered, palette), note)


def _draw(budgets: Sequence[Budget], palette: Palette, figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    figure.set_size_inches(9, 4.6)
    cells = {policy: cell for budget in budgets for policy, cell in budget.cells.items()}
    for policy, cell in cells.items():
        having = [budget for budget in budgets if policy in budget.values]
        intervals = [budget.values[policy] for budget in having]
        mean, low, high = np.array([[one.mean, one.low, one.high] for one in intervals]).T
        totals = [budget.total for budget in having]
        style = palette.style(cell, policy)
        axes.errorbar(
            totals, mean, [mean - low, high - mean], marker=".", label=printable(policy), **style
        )
    for name, (line, marker) in _REFERENCES.items():
        points = [(one.total, one.references[name]) for one in budgets if name in one.references]
        if points:
            totals, levels = map(list, zip(*points, strict=True))
            axes.plot(
                totals, levels, color="#555555", label=name, ls=line, marker=marker, mfc="none"
            )
    axes.set(xlabel="budget", ylabel="Value of the chosen arm")
    axes.set_xticks([budget.total for budget in budgets], [spell(one.total) for one in budgets])
    figure.legend(loc="outside right upper")
