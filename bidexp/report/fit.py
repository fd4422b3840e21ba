"""The figure that sets a fitted market beside its held-back rows."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.fit import HALF_WIDTH, Fit
from bidexp.report.plots import COLOURS, Plot, panels, shared_legend


def checks(fits: Iterable[Fit]) -> Iterator[Plot]:
    for fit in fits:
        note = " ".join(["Bars are 95% intervals.", *fit.facts["limits"]])
        yield Plot(fit.name, fit.title, partial(_draw, fit), note)


def _draw(fit: Fit, figure: Figure) -> None:
    axes = panels(figure, len(fit.checks))
    for one, check in zip(axes, fit.checks, strict=True):
        points = fit.facts[check.name]
        keys = "at", "observed", "fitted", "error"
        at, observed, fitted, error = np.array([[point[key] for point in points] for key in keys])
        one.plot(at, fitted, ".-", color=COLOURS[0], label="fitted")
        half = HALF_WIDTH * error
        bars = [np.minimum(half, observed), half]
        one.errorbar(at, observed, bars, fmt="o", color=COLOURS[1], ms=4, label="held back")
        one.set(title=check.subject.capitalize(), xlabel=check.at)
        if check.relative and at[-1] > 20 * at[0] > 0:
            one.set_xscale("log")
            one.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(at[0])))
            for axis in (one.xaxis, one.yaxis):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        one.set_ylim(bottom=0)
    shared_legend(figure, axes)
