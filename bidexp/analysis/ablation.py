"""Which terms matter, in a grid that has each of them both on and off. Table 2 of Park (2023)."""

import itertools
from dataclasses import dataclass
from functools import partial

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.findings import Conclusion, Table
from bidexp.analysis.intervals import Interval
from bidexp.analysis.numbers import figure, listed
from bidexp.analysis.tables import NEVER, intervals_note, never_bidding_text, optimism
from bidexp.config.keys import shorten, spell
from bidexp.store.cells import Cell

_MOST_TERMS = 4


@dataclass(frozen=True)
class Ablation:
    comparison: Comparison
    terms: dict[str, str]  # each key's short name
    best: dict[tuple[bool, ...], Cell]  # for each set of terms in use

    @classmethod
    def of(cls, comparison: Comparison) -> "Ablation | None":
        """A term is a key of one method that is swept over zero and other numbers."""
        terms = [key for key in comparison.keys if _switched_off_by_zero(comparison, key)]
        if "method" in comparison.keys or not 2 <= len(terms) <= _MOST_TERMS:
            return None
        best = comparison.best_by(lambda cell: tuple(bool(cell.values[term]) for term in terms))
        return cls(comparison, shorten(terms), best) if len(best) == 2 ** len(terms) else None

    @property
    def effects(self) -> dict[str, Interval]:
        """How much better the best cell with each term is than the best one without it."""
        effects = {}
        for term, name in self.terms.items():
            best = self.comparison.best_by(partial(_in_use, term))
            effects[name] = self.comparison.lead(best[True], best[False])
        return effects

    def conclusion(self) -> Conclusion:
        effects = sorted(self.effects.items(), key=lambda item: -item[1].mean)
        metric = self.comparison.metric
        like = abs(self.comparison.intervals[0].mean)
        verb = "lowers" if metric.sign > 0 else "raises"
        sizes = [f"{name} by {figure(effect, max(like, effect.mean))}" for name, effect in effects]
        sentence = (
            f"Against the best cell without it, each term {verb} {metric.title.lower()}: "
            f"{listed(sizes)}, paired by world."
        )
        if not self.comparison.pairs:
            return Conclusion("Which terms matter cannot be said without intervals.", [sentence])
        helping = [name for name, effect in effects if effect.low > 0]
        harming = [name for name, effect in effects if effect.high < 0]
        unclear = [name for name, _ in effects if name not in (*helping, *harming)]
        parts = [
            f"{listed(names)} {plural if len(names) > 1 else singular}"
            for names, singular, plural in (
                (helping, "matters", "matter"),
                (harming, "does harm", "do harm"),
                (unclear, "has no measurable effect", "have no measurable effect"),
            )
            if names
        ]
        where = f"With {self.comparison.name}: " if self.comparison.name else ""
        return Conclusion(f"{where}{'; '.join(parts)}.", [sentence])

    def table(self) -> Table:
        comparison = self.comparison
        metric = comparison.metric.name
        rows = []
        for pattern in sorted(self.best, key=lambda pattern: (sum(pattern), pattern)):
            cell = self.best[pattern]
            in_use = ", ".join(itertools.compress(self.terms.values(), pattern)) or "none"
            keys = {
                name: spell(cell.values.get(key)) for key, name in shorten(comparison.keys).items()
            }
            row = {"terms in use": in_use, metric: figure(comparison.interval(cell))}
            rows.append(row | {"verdict": comparison.verdict(cell)} | keys)
        brief = list(rows[0])
        rows.append({"terms in use": NEVER, metric: never_bidding_text(comparison)})
        return Table(
            "ablation" if comparison.number == 1 else f"ablation_{comparison.number}",
            comparison.titled("The best cell for each set of terms"),
            rows,
            f"{intervals_note([comparison])} {optimism(len(comparison.cells))}",
            brief,
        )


def _in_use(term: str, cell: Cell) -> bool:
    return bool(cell.values[term])


def _switched_off_by_zero(comparison: Comparison, key: str) -> bool:
    values = {cell.values.get(key) for cell in comparison.cells}
    return 0 in values and all(isinstance(value, int | float) for value in values)
