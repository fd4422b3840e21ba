"""What each kind of component must do. It also offers the records that they exchange."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

from bidexp.metrics import Metric
from bidexp.records import (
    EVEN_ODDS,
    Allowance,
    Array,
    Auctions,
    Bids,
    Brief,
    BudgetRequest,
    Campaign,
    Cap,
    Choice,
    ComponentError,
    Covers,
    EarlierDay,
    Estimate,
    Feedback,
    InputError,
    Late,
    Past,
    Quote,
    Reveal,
    Rule,
    Run,
    Score,
    Shape,
    Truth,
    choose,
    highest,
    pick,
)
from bidexp.source import note_import

__all__ = [
    "EVEN_ODDS",
    "Allocator",
    "Allowance",
    "Array",
    "Auctions",
    "Bidder",
    "Bids",
    "Brief",
    "Budget",
    "BudgetRequest",
    "Campaign",
    "Cap",
    "Choice",
    "Component",
    "ComponentError",
    "Covers",
    "Decide",
    "EarlierDay",
    "Env",
    "Estimate",
    "Exploration",
    "Feedback",
    "InputError",
    "Late",
    "Market",
    "Part",
    "Past",
    "Quote",
    "Reveal",
    "Rule",
    "Run",
    "Score",
    "Shape",
    "Truth",
    "choose",
    "highest",
    "pick",
]


class Part:
    """Anything that a config group builds. Constructors only take settings; `start` allocates."""

    #: What the job's other parts must offer for this one to make sense.
    needs: frozenset[str] = frozenset()
    #: The figures that it reports in its `Score`.
    metrics: Sequence[Metric] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        note_import(cls.__module__)

    def offers(self) -> frozenset[str]:
        """What other parts may name in their `needs`."""
        return frozenset()

    def lacks(self) -> Mapping[str, str]:
        """Why it does not offer something that it might have."""
        return {}

    def files(self) -> Sequence[Path]:
        """The files it reads. Work is resumed only while their contents stay the same."""
        return ()

    def footprint(self, shape: Shape) -> float:
        """Roughly the bytes that it needs for one repeat, if they are worth counting."""
        return 0


class Component(Part):
    """One part of a learner. It changes state only as it starts, observes or updates."""

    needs = frozenset({"auctions"})
    #: Whether it reads `brief.typical_rate`. If so, it starts only once that has been found.
    scaled: ClassVar[bool] = False
    #: Whether it is shown a training log before the run, through `observe` and `update`.
    warm_starts: ClassVar[bool] = False
    #: Whether it takes `feedback.converted` as final. Under a delay, its feedback is then held
    #: back until nearly all of the conversions have arrived.
    waits: ClassVar[bool] = False
    #: Whether it computes on `brief.device`. A class of the user's own is taken to.
    uses_device: ClassVar[bool] = False
    brief: Brief

    @property
    def period(self) -> int | None:
        """Auctions between calls of `update`, if they are evenly spaced."""
        return None

    def next_update(self, clock: int) -> int | None:
        """The first auction count above `clock` at which to call `update`. No block crosses it."""
        period = self.period
        return clock + period - clock % period if period else None

    def start(self, brief: Brief) -> None:
        """Allocate state for `brief.repeats` repeats, before the first auction."""
        self.brief = brief

    def observe(self, feedback: Feedback) -> None:
        """Take note of a block, [repeat, auction]. Behaviour should change only in `update`."""

    def update(self) -> None:
        """Learn from what has been observed."""

    def score(self, feedback: Feedback) -> Score:
        """Its declared `metrics` in a block, each [repeat, auction]. Called before `observe`."""
        return Score()


class Allocator(Component, ABC):
    """Estimates how well each ad converts."""

    waits: ClassVar[bool] = True

    @abstractmethod
    def estimate(self, auctions: Auctions) -> Estimate:
        """Each ad's conversion rate and its standard deviation, [repeat, auction, ad]."""


class Bidder(Component, ABC):
    """Turns what a win is worth into a bid."""

    @abstractmethod
    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        """The bid for the chosen ad, [repeat, auction]. Winning is worth `choice.worth`."""


class Exploration(Component):
    """Without overrides, it takes the ad of highest expected value and bids as quoted."""

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        """From estimates [repeat, auction, ad], the ad and rate to bid on, [repeat, auction]."""
        ad, _ = highest(auctions.values, estimate.mean)
        return choose(auctions, ad, estimate.mean)

    def overbid(self, auctions: Auctions, choice: Choice, quote: Quote) -> Array:
        """The bid to place, [repeat, auction]."""
        return quote.amount


class Decide(Protocol):
    def __call__(self, discount: Array | float = 1.0, explore: bool = True) -> Bids:
        """The learner's bids if wins were worth `discount` [repeat, 1] times as much.

        It has no side effects, so it may be called more than once.
        """


class Budget(Component):
    """Without overrides, spending is unlimited."""

    def allowance(self) -> BudgetRequest | None:
        """The limit to ask for. The market enforces it, and states it in `brief.allowance`."""
        return None

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        """The bids to place, [repeat, auction]: those of `decide`, or lower ones."""
        return decide()


class Market(Part):
    """What an env states about its results, whichever loop runs it."""

    #: The metric by which methods are ranked here.
    objective: ClassVar[str] = "regret"

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those of its config's `settings` that make the worlds. Only equal worlds are paired."""
        return dict(settings)

    def baseline(self, budgeted: bool) -> str:
        """What regret is counted from, in words. Only equal baselines are ranked together."""
        return ""


class Env(Market, ABC):
    """An auction market. Its lists have one entry per learner."""

    #: The most repeats that it can run together.
    most_repeats: ClassVar[int | None] = None

    @property
    def learners(self) -> int:
        """How many advertisers learn in it."""
        return 1

    def shape(self, steps: int) -> Shape | None:
        """Its sizes in a run of `steps`, so that a job that is too large is split or refused."""
        return None

    def facts(self) -> dict[str, Any]:
        """What the report should say about this market, as a list under "notes"."""
        return {}

    @abstractmethod
    def start(self, run: Run) -> Sequence[Brief]:
        """Draw a world for each of `run.repeats`, and say what each learner may know of it."""

    def imposed(self) -> BudgetRequest | None:
        """A budget of the market's own, which takes the place of the learner's."""
        return None

    def block_ends(self, steps: int) -> Sequence[int] | None:
        """The only auction counts at which a block may end, if it has a say in that."""
        return None

    def limit(self, allowances: Sequence[Allowance | None]) -> None:
        """Learn of the caps on spending, so that regret is counted against what they allow."""

    def overlaps(self, steps: int, other: "Env", other_steps: int) -> bool:
        """Whether runs of these lengths here and in `other` share auctions under any seed."""
        return False

    def optimal_spend(self) -> Array:
        """What the best unconstrained policy expects to spend in the run, [repeat]."""
        raise NotImplementedError

    @abstractmethod
    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        """Auctions `start` to `stop`, [repeat, auction, ...]. They are settled before the next."""

    @abstractmethod
    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        """Run the block: what each learner is told, and its figures, [repeat, auction]."""
