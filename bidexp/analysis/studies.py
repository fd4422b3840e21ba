"""Findings of a search: its winner, the gain over the default, and the keys that mattered."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.conclusions import achievement, against_never_bidding, loses_money
from bidexp.analysis.conclusions import why_no_interval as no_interval
from bidexp.analysis.findings import Conclusion, NextStep, Table
from bidexp.analysis.numbers import figure, listed, number
from bidexp.analysis.results import Results
from bidexp.analysis.tables import cell_table
from bidexp.config.keys import Config, flatten, label, shorten
from bidexp.metrics import Metric
from bidexp.store import migration
from bidexp.store.cells import Cell
from bidexp.store.files import read_json
from bidexp.store.folder import Folder
from bidexp.store.lines import command_line

#: A key with less of the importance than this is not named.
_LEAST_IMPORTANCE = 0.1


@dataclass(frozen=True, eq=False)
class Study:
    """The search of one problem."""

    number: int
    name: str
    objectives: list[Metric]
    trials: list[Config]  # each one's state, values and cell
    importances: dict[str, float]
    held_out: Config | None  # the overrides under which the finalists were rerun
    comparison: Comparison  # the one that the finalists are in
    finalists: list[Cell]  # best first
    default: Cell | None
    command: str  # runs the winner

    @property
    def winner(self) -> Cell:
        return self.finalists[0]

    def file_name(self, stem: str) -> str:
        return stem if self.number == 1 else f"{stem}_{self.number}"

    def titled(self, title: str) -> str:
        return f"{title}: {self.name}" if self.name else title

    def conclusion(self) -> Conclusion:
        comparison = self.comparison
        where = f"With {self.name}: " if self.name else ""
        name = self.label(self.winner)
        result = achievement(comparison, self.winner).replace(
            comparison.label(self.winner), "it", 1
        )
        if self.held_out:
            sentences = [f"On data that the search never saw, {result}.", *self._gain()]
        else:
            sentences = [
                f"Nothing was held out. On the search's own data {result}: an optimistic figure."
            ]
        rivals = [cell for cell in self.finalists[1:] if comparison.verdict(cell) != "worse"]
        if rivals and comparison.pairs:
            verb = "finalist ties" if len(rivals) == 1 else "finalists tie"
            sentences.append(f"{len(rivals)} other {verb} with it.")
        sentences += [*self._keys(), *no_interval(comparison), *against_never_bidding(self.winner)]
        headline = f"{where}The winner is {name}."
        return Conclusion(headline, sentences, comparison, self.winner, loses_money(self.winner))

    def label(self, cell: Cell) -> str:
        """Its searched keys, even where the finalists agree on them."""
        searched = {key for trial in self.trials for key in trial["cell"]}
        keys = [*cell.job.record.config.method, *(key for key in cell.values if key in searched)]
        return label({key: cell.values[key] for key in keys})

    def next_step(self) -> NextStep:
        return NextStep(self.titled("Run the winner"), self.command)

    def tables(self) -> Iterator[Table]:
        cells = [*self.finalists, *([self.default] if self.default else [])]
        shown = {self.comparison: [cell for cell in self.comparison.cells if cell in cells]}
        title = "The best trials"
        note = "They were picked on the data that they are reported on, so these are optimistic."
        if self.held_out:
            title = "The best trials, rerun on held-out data"
            note = (
                f"The search never saw these runs ({label(self.held_out)}). "
                "The winner's only edge from selection is being the best of these few."
            )
        table = cell_table(self.file_name("holdout"), self.titled(title), shown, note)
        yield table
        if len(self.objectives) > 1:
            names = [metric.name for metric in self.objectives]
            rows = [
                {"trial": label(trial["cell"])}
                | dict(zip(names, map(number, trial["values"]), strict=True))
                for trial in self.front
            ]
            note = (
                "No other trial is at least as good on every objective, on the search's own data."
            )
            title = self.titled("Trials on the Pareto front")
            yield replace(
                table, name=self.file_name("pareto"), title=title, rows=rows, note=note, brief=()
            )

    @property
    def front(self) -> list[Config]:
        complete = [trial for trial in self.trials if trial["values"]]
        costs = np.array([trial["values"] for trial in complete])
        costs *= [metric.sign for metric in self.objectives]
        beaten = [((costs <= one).all(1) & (costs < one).any(1)).any() for one in costs]
        front = [trial for trial, lost in zip(complete, beaten, strict=True) if not lost]
        return sorted(front, key=lambda trial: trial["values"])

    def _gain(self) -> list[str]:
        if self.default is None:
            return []
        if self.default is self.winner:
            return ["That is the default setting."]
        # The winner is the best of the finalists here, so the interval allows for each of them.
        gain = self.comparison.lead(self.winner, self.default, among=len(self.finalists))
        level = self.comparison.interval(self.default).mean
        size = figure(gain, max(abs(level), abs(gain.mean)))
        verdict = "which is within the noise"
        if not gain.known:
            verdict = "with no interval"
        elif gain.low > 0:
            verdict = "a clear gain"
        elif gain.high < 0:
            verdict = "so keep the default"
        return [f"Its gain over the default ({number(level)}) is {size}, {verdict}."]

    def _keys(self) -> list[str]:
        if len(self.importances) < 2:
            return []
        names = shorten(list(self.importances))
        shares = sorted(self.importances.items(), key=lambda item: -item[1])
        named = [
            f"{names[key]} ({share:.0%})" for key, share in shares if share >= _LEAST_IMPORTANCE
        ]
        return [f"The keys that mattered: {listed(named)}."] if named else []


def studies(results: Results) -> list[Study]:
    """Those of the folder's searches that have a winner."""
    path = results.folder / "search.json"
    if not path.exists():
        return []
    folder = Folder(results.folder)
    ranked = {folder.name_of(c.job): (one, c) for one in results.comparisons for c in one.cells}
    stored = read_json(path)
    held_out = flatten(results.manifest["settings"]["hydra.sweeper.holdout"])
    cells = {name: cell.job.record.cell for name, (_, cell) in ranked.items()}
    found: list[Study] = []
    for search in migration.searches(stored, results.manifest["objectives"], held_out, cells):
        if finalists := [ranked[name] for name in search["finalists"] if name in ranked]:
            default = ranked[search["default"]][1] if search["default"] in ranked else None
            folders = [results.folder, *stored["config_dirs"]]
            found.append(_study(len(found) + 1, search, finalists, default, folders))
    return found


def _study(
    number: int,
    search: Config,
    finalists: list[tuple[Comparison, Cell]],
    default: Cell | None,
    folders: list[Any],
) -> Study:
    comparison, first = finalists[0]
    cells = {cell for _, cell in finalists}
    options = [word for folder in folders for word in ("--config-dir", folder)]
    return Study(
        number=number,
        name=search["name"],
        objectives=[first.metrics[name] for name in search["objectives"]] or [comparison.metric],
        trials=search["trials"],
        importances=search["importances"],
        held_out=search["held_out"],
        comparison=comparison,
        finalists=[cell for cell in comparison.cells if cell in cells],
        default=default,
        command=command_line(*options, "--config-name", search["file"]),
    )
