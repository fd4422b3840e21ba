"""The list of findings that the terminal, the report and MLflow all show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bidexp.analysis.comparisons import Comparison
from bidexp.store.cells import Cell


@dataclass(frozen=True)
class Conclusion:
    """The answer to one question, in words."""

    headline: str
    sentences: Sequence[str] = ()
    comparison: Comparison | None = None
    winner: Cell | None = None  # None where nothing can be said
    alarm: bool = False

    @property
    def text(self) -> str:
        return " ".join([self.headline, *self.sentences])


@dataclass(frozen=True)
class NextStep:
    """What to run next."""

    reason: str
    command: str


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    title: str
    rows: Sequence[Mapping[str, str]]
    note: str = ""
    brief: Sequence[str] = ()  # the columns that fit a terminal; none keeps it to the report
    whole: bool = False  # whether a terminal shows every row, however many

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))


@dataclass
class Findings:
    conclusions: list[Conclusion] = field(default_factory=list)
    next_steps: list[NextStep] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # what was read from users' files
    notes: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)  # of the command as a whole

    @property
    def winners(self) -> list[Conclusion]:
        return [conclusion for conclusion in self.conclusions if conclusion.winner]
