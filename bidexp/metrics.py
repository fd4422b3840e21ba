"""Every figure is declared. Tables, studies and MLflow read the declarations, not the names."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Direction = Literal["minimize", "maximize"]
#: `sum` adds auctions up, and `mean` averages them, since the start of the run. `window`
#: averages them since the previous recorded step, and so has a curve but no final figure.
#: `last` is a state, read at each recorded step.
Aggregation = Literal["sum", "mean", "window", "last"]

#: The columns of results that are not metrics.
INDEX = ("repeat", "agent", "step")


@dataclass(frozen=True)
class Metric:
    """A figure that an env or a component reports in its `Score`."""

    name: str
    label: str = ""  # as a heading; by default the name
    unit: str = ""
    direction: Direction | None = None  # None: neither more nor less is better
    aggregation: Aggregation = "sum"
    # Intervals are cut to these. A name stands for that column of the same job.
    low: float | None = None
    high: float | str | None = None
    never_bidding: float | str | None = None  # what staying out of every auction would give
    events: str | None = None  # the count of rare events that its noise comes from
    noise: str | None = None  # on a log, the noisier metric whose interval's width it takes
    tabled: bool = True  # whether the report's table of cells has it
    charted: bool = True  # whether the report and MLflow draw its curve

    def __post_init__(self) -> None:
        if self.name in INDEX:
            raise ValueError(f"{self.name} is a column of results, so it cannot name a metric")
        if self.direction not in (None, *get_args(Direction)):
            raise ValueError(f"{self.name}: direction is minimize, maximize or None")
        if self.aggregation not in get_args(Aggregation):
            raise ValueError(f"{self.name}: aggregation is sum, mean, window or last")

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def final(self) -> bool:
        """Whether it has one figure for the whole run."""
        return self.aggregation != "window"

    @property
    def sign(self) -> int:
        """Multiplied by this, less is better."""
        return -1 if self.direction == "maximize" else 1


PROFIT = Metric("profit", "Profit", "money", "maximize", never_bidding=0, events="conversions")
SPEND = Metric("spend", "Spend", "money", "minimize", low=0, never_bidding=0)
WINS = Metric(
    "wins", "Wins", "auctions", "maximize", low=0, high="step", never_bidding=0, charted=False
)
CONVERSIONS = Metric(
    "conversions",
    "Conversions",
    "",
    "maximize",
    low=0,
    never_bidding=0,
    events="conversions",
    charted=False,
)
WIN_RATE = Metric("win_rate", "Win rate", "", None, "window", low=0, high=1)
#: What settling reports in every auction market.
SETTLED = (PROFIT, SPEND, WINS, CONVERSIONS, WIN_RATE)

REGRET = Metric("regret", "Regret", "money", "minimize", low=0, never_bidding="optimal_profit")
OPTIMAL_PROFIT = Metric(
    "optimal_profit", "Optimal profit", "money", low=0, tabled=False, charted=False
)
ALLOCATION_REGRET = Metric(
    "allocation_regret", "Regret from ad choice", "money", "minimize", low=0, charted=False
)
BIDDING_REGRET = Metric(
    "bidding_regret", "Regret from bidding", "money", "minimize", low=0, charted=False
)
BEST_AD_RATE = Metric(
    "best_ad_rate", "Rate of choosing the best ad", "", "maximize", "window", low=0, high=1
)
RATE_ERROR = Metric("rate_error", "Error of the rate estimate", "", "minimize", "window", low=0)
#: What a market with a known truth reports.
AGAINST_TRUTH = (REGRET, OPTIMAL_PROFIT, BEST_AD_RATE, RATE_ERROR)

WELFARE = Metric("welfare", "Welfare", "money", "maximize", low=0, never_bidding=0)

PREDICTED_CONVERSIONS = Metric(
    "predicted_conversions",
    "Predicted conversions",
    "",
    "maximize",
    low=0,
    never_bidding=0,
    charted=False,
)
#: Its calibration rests on the same few conversions as profit does, which blocks would not show.
SURPLUS = Metric(
    "surplus", "Surplus", "money", "maximize", never_bidding=0, events="conversions", noise="profit"
)
#: What the bids in the log earned.
LOGGED = tuple(
    replace(
        metric,
        name=f"logged_{metric.name}",
        label=f"{metric.label} of the log's own bids",
        direction=None,
        high=None,
        never_bidding=None,
        events=None,
        tabled=False,
        charted=False,
    )
    for metric in (PROFIT, SPEND, WINS, CONVERSIONS)
)
OUTSIDE_EVIDENCE = Metric(
    "outside_evidence", "Share of bids outside the log's evidence", "", None, "mean", low=0, high=1
)
CONVERSIONS_CEILING = Metric(
    "conversions_ceiling", "Ceiling on conversions", tabled=False, charted=False
)
PROFIT_CEILING = Metric("profit_ceiling", "Ceiling on profit", "money", tabled=False, charted=False)

BUDGET = Metric("budget", "Budget", "money", low=0, tabled=False, charted=False)
PLAN = Metric("plan", "Even spending plan", "money", low=0, tabled=False, charted=False)
EXPLORATION_SPEND = Metric(
    "exploration_spend", "Spend on exploring", "money", "minimize", low=0, high="budget"
)
CPA = Metric("cpa", "Cost per conversion", "money", "minimize", "last", low=0)

VALUE = Metric("value", "Value of the chosen arm", "", "maximize", "last")
LP_BOUND = Metric("lp_bound", "LP bound", aggregation="last", tabled=False, charted=False)

#: The names that belong to markets. An env may report them without declaring them again.
STANDARD = {
    metric.name: metric
    for metric in (
        *SETTLED,
        *AGAINST_TRUTH,
        ALLOCATION_REGRET,
        BIDDING_REGRET,
        WELFARE,
        PREDICTED_CONVERSIONS,
        SURPLUS,
        *LOGGED,
        OUTSIDE_EVIDENCE,
        CONVERSIONS_CEILING,
        PROFIT_CEILING,
        BUDGET,
        PLAN,
        EXPLORATION_SPEND,
        VALUE,
        LP_BOUND,
    )
}
