"""Figures of a search: its history, the keys that mattered, and the Pareto front."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.studies import Study
from bidexp.config.keys import shorten
from bidexp.report.plots import GREY, Plot, panels

#: These figures show trials of any method, so they take no method's colour.
_DARK, _MID = "#1d2329", "#6a737c"


def history(study: Study) -> Iterator[Plot]:
    states = Counter(trial["state"] for trial in study.trials)
    counts = ", ".join(f"{count} {state}" for state, count in states.items())
    note = f"Trials: {counts}. Their figures are from the search's own data."
    if study.importances:
        note += " Importances are by PED-ANOVA: what sets the best quarter of trials apart."
    title = study.titled("The search")
    yield Plot(study.file_name("search"), title, partial(_draw_history, study), note)
    keys = _numeric_keys(study)
    if keys:
        title = study.titled("Each trial by each key")
        yield Plot(study.file_name("effects"), title, partial(_draw_keys, study, keys))
    if len(study.objectives) > 1:
        title = study.titled("The Pareto front")
        yield Plot(study.file_name("pareto"), title, partial(_draw_front, study))


def _numeric_keys(study: Study) -> list[str]:
    values: dict[str, set[float]] = {}
    for trial in study.trials:
        for key, value in trial["cell"].items():
            if isinstance(value, int | float) and trial["values"]:
                values.setdefault(key, set()).add(value)
    return [key for key, seen in values.items() if len(seen) > 1]


def _draw_history(study: Study, figure: Figure) -> None:
    left, *right = panels(figure, 2 if study.importances else 1)
    figure.set_figwidth(10.5 if right else 6)
    objective = study.objectives[0]
    values = np.array([(trial["values"] or [np.nan])[0] for trial in study.trials])
    best = objective.sign * np.fmin.accumulate(objective.sign * values)
    left.scatter(range(len(values)), values, s=12, color=_MID, label="trial")
    left.step(range(len(values)), best, where="post", color=_DARK, label="best so far")
    if len(cut := np.flatnonzero(np.isnan(values))):
        worst = objective.sign * np.nanmax(objective.sign * values)
        left.scatter(
            cut, np.full(len(cut), worst), marker="x", color=GREY, label="pruned or failed"
        )
    left.set(title="History", xlabel="trial", ylabel=objective.title)
    left.legend()
    for axes in right:
        names = list(shorten(list(study.importances)).values())
        axes.barh(names, list(study.importances.values()), color=_MID)
        axes.set(title="Parameter importances")
        axes.invert_yaxis()


def _draw_keys(study: Study, keys: list[str], figure: Figure) -> None:
    for axes, (key, name) in zip(
        panels(figure, len(keys), sharey=True), shorten(keys).items(), strict=True
    ):
        trials = [
            t for t in study.trials if t["values"] and isinstance(t["cell"].get(key), int | float)
        ]
        places = [trial["cell"][key] for trial in trials]
        axes.scatter(places, [trial["values"][0] for trial in trials], s=12, color=_MID)
        if 0 < 20 * min(places) < max(places):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        axes.set(xlabel=name, ylabel=study.objectives[0].title)


def _draw_front(study: Study, figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    complete = [trial for trial in study.trials if trial["values"]]
    for trials, colour, text in ((complete, GREY, "trial"), (study.front, _DARK, "front")):
        first, second = np.array([trial["values"][:2] for trial in trials]).T
        axes.scatter(second, first, s=16, color=colour, label=text)
    axes.set(xlabel=study.objectives[1].title, ylabel=study.objectives[0].title)
    axes.legend()
