"""Sections on an Optuna search: the held-out figure, the history, and the Pareto front."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.intervals import direction
from bidexp.config.keys import flatten, label, shorten
from bidexp.report.comparison import cell_table
from bidexp.report.document import Block, Note, Plot, Table
from bidexp.report.groups import Sweep, number
from bidexp.report.plots import COLOURS, panels, title
from bidexp.store.folder import read_json


def record(sweep: Sweep) -> Any:
    return read_json(sweep.results.folder / "search.json")


def holdout(sweep: Sweep) -> Iterator[Block]:
    if not sweep.searched:
        return
    groups = [group for group in sweep.auctions if group.cells[0].values.get("stage") == "holdout"]
    if not any(cell.values.get("stage") == "holdout" for cell in sweep.results.finished):
        yield Note("Nothing was held out, so the best trial's figure is an optimistic one.")
    if not groups:
        return
    changed = flatten(sweep.results.manifest["settings"]["hydra.sweeper.holdout"])
    note = (
        f"The search never saw these runs ({label(changed)}). "
        "The first row is the winner. Its only edge from selection is being the best of these few."
    )
    table = cell_table(sweep, groups, "holdout", "The best trials, rerun on held-out data", note)
    yield replace(table, headline=True)


def history(sweep: Sweep) -> Iterator[Block]:
    if not sweep.searched:
        return
    search, objectives = record(sweep), sweep.results.manifest["objectives"]
    trials = search["trials"]
    if not any(trial["values"] for trial in trials):
        return
    states = [trial["state"] for trial in trials]
    counts = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
    note = f"Trials: {counts}. Importances are by PED-ANOVA, for {objectives[0]}."
    yield Plot("search", "The search", partial(_draw_history, search, objectives[0]), note)
    if len(objectives) > 1:
        complete = [trial for trial in trials if trial["values"]]
        signs = [1 if direction(name) == "minimize" else -1 for name in objectives]
        costs = np.array([trial["values"] for trial in complete]) * signs
        beaten = [((costs <= one).all(1) & (costs < one).any(1)).any() for one in costs]
        front = [trial for trial, lost in zip(complete, beaten, strict=True) if not lost]
        front.sort(key=lambda trial: trial["values"])
        yield Plot("pareto", "The Pareto front", partial(_draw_front, complete, front, objectives))
        rows = [
            {"trial": label(trial["cell"])}
            | {name: number(value) for name, value in zip(objectives, trial["values"], strict=True)}
            for trial in front
        ]
        note = "No other trial is at least as good on every objective, on the search's own worlds."
        yield Table("pareto", "Trials on the Pareto front", rows, note)


def _draw_history(search: Any, objective: str, figure: Figure) -> None:
    left, right = panels(figure, 2)
    figure.set_figwidth(10.5)
    values = np.array([(trial["values"] or [np.nan])[0] for trial in search["trials"]])
    best = (np.fmin if direction(objective) == "minimize" else np.fmax).accumulate(values)
    left.scatter(range(len(values)), values, s=12, color=COLOURS[0], label="trial")
    left.step(range(len(values)), best, where="post", color=COLOURS[1], label="best so far")
    if len(cut := np.flatnonzero(np.isnan(values))):
        top = np.full(len(cut), np.nanmax(values))
        left.scatter(cut, top, s=14, marker="x", color=COLOURS[-1], label="pruned or failed")
    left.set(title="History", xlabel="trial", ylabel=title(objective))
    left.legend()
    shares = search["importances"]
    right.barh(list(shorten(list(shares)).values()), list(shares.values()), color=COLOURS[0])
    right.set(title="Parameter importances")
    right.invert_yaxis()


def _draw_front(trials: Any, front: Any, objectives: list[str], figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    for points, colour, text in ((trials, COLOURS[-1], "trial"), (front, COLOURS[1], "front")):
        first, second = np.array([trial["values"][:2] for trial in points]).T
        axes.scatter(second, first, s=16, color=colour, label=text)
    axes.set(xlabel=title(objectives[1]), ylabel=title(objectives[0]))
    axes.legend()
