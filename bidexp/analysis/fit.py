"""How well a fitted market matches the rows that were held back from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.findings import Conclusion, Table
from bidexp.analysis.intervals import Interval
from bidexp.analysis.numbers import figure, listed, number
from bidexp.config.keys import identity

#: A miss is a gap of this many standard errors that is also large enough to matter.
_ERRORS = 3.5
#: Standard errors in a 95% interval.
HALF_WIDTH = 1.96


@dataclass(frozen=True)
class Check:
    name: str  # in the env's facts
    subject: str
    at: str  # what its points are ordered by
    gap: float  # that matters
    relative: bool


CHECKS = (
    Check("win_rate", "win rate", "bid", 0.02, relative=False),
    Check("price", "mean price", "fitted price", 0.1, relative=True),
    Check("conversions", "conversion rate", "fitted rate", 0.2, relative=True),
)


@dataclass(frozen=True)
class Fit:
    facts: dict[str, Any]
    comparison: Comparison
    alone: bool  # whether the folder has no other fit

    @property
    def name(self) -> str:
        return "fit" if self.alone else f"fit_{self.comparison.number}"

    @property
    def title(self) -> str:
        title = "The fit beside held-back rows"
        return title if self.alone else self.comparison.titled(title)

    @property
    def checks(self) -> list[Check]:
        return [check for check in CHECKS if self.facts[check.name]]

    def conclusion(self) -> Conclusion:
        where = "" if self.alone else f"With {self.comparison.name}: "
        rows = f"{self.facts['rows']:,} held-back rows"
        gap = max(abs(one["fitted"] - one["observed"]) for one in self.facts["win_rate"])
        sentences = [f"Its win rates are within {gap:.3f} of theirs.", *self.facts["limits"]]
        missed = [check.subject for check in self.checks if self._misses(check)]
        if missed:
            headline = f"{where}The fitted market misses the {listed(missed)} of {rows}."
            advice = "Name more columns in env.features or env.categories, or trust it less."
            return Conclusion(headline, [advice, *sentences], self.comparison, alarm=True)
        headline = f"{where}The fitted market agrees with {rows}."
        return Conclusion(headline, sentences, self.comparison)

    def table(self) -> Table:
        rows = []
        for check in self.checks:
            for point in self.facts[check.name]:
                half = HALF_WIDTH * point["error"]
                seen = point["observed"]
                rows.append(
                    {
                        "figure": check.subject,
                        "at": f"{check.at} {number(point['at'])}",
                        "rows": f"{point['rows']:,.0f}",
                        "held back": figure(Interval(seen, seen - half, seen + half)),
                        "fitted": number(point["fitted"]),
                    }
                )
        note = "The check is fitted to four fifths of the rows, and the market to all of them."
        return Table(self.name, self.title, rows, note)

    def _misses(self, check: Check) -> bool:
        for point in self.facts[check.name]:
            matters = check.gap * (point["fitted"] if check.relative else 1)
            if abs(point["fitted"] - point["observed"]) > max(matters, _ERRORS * point["error"]):
                return True
        return False


def fits(comparisons: Sequence[Comparison]) -> Iterator[Fit]:
    """One for each distinct fit."""
    found: dict[str, Comparison] = {}
    for comparison in comparisons:
        if facts := comparison.cells[0].outcome.facts.get("fit"):
            found.setdefault(identity(facts), comparison)
    for comparison in found.values():
        yield Fit(comparison.cells[0].outcome.facts["fit"], comparison, len(found) == 1)
