"""Tables for particular markets: several learners, replayed logs, and capped spending."""

from collections.abc import Iterator, Sequence

from bidexp.analysis import sampling
from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.findings import Conclusion, Table
from bidexp.analysis.intervals import Interval, Sample
from bidexp.analysis.numbers import figure, number
from bidexp.analysis.scores import score_draws
from bidexp.analysis.tables import NEVER, intervals_note
from bidexp.config.keys import label
from bidexp.metrics import BUDGET, CONVERSIONS_CEILING, LOGGED, OUTSIDE_EVIDENCE, PROFIT_CEILING
from bidexp.store.cells import Cell

_PER_AUCTION = {"revenue": "spend", "welfare": "welfare", "profit": "profit"}
#: The share of bids outside the evidence that is worth a warning.
_MOSTLY_SUPPORTED = 0.05
_PER_ADVERTISER = ("profit", "regret", "spend", "wins")


def learners(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    shared = [one for one in comparisons if len(one.problem.budgets) > 1]
    cells = [cell for one in shared for cell in one.cells]
    if not cells:
        return
    markets = []
    agents = []
    for cell in cells:
        market = {"market": cell.job.record.name}
        row = dict(market)
        for heading, name in _PER_AUCTION.items():
            if name in cell.metrics:
                per_auction = cell.curve(name)[:, -1] / cell.steps[-1]
                row[heading] = figure(Sample.of(per_auction).interval(), 0.1)
        markets.append(row)
        agents += [(market if len(cells) > 1 else {}) | row for row in _advertisers(cell)]
    note = intervals_note(shared)
    brief = [column for column in agents[0] if column in ("agent", "profit", "regret")]
    yield Table("agents", "Each advertiser", agents, note, brief if len(cells) == 1 else ())
    yield Table("market", "The market, per auction", markets, note, list(markets[0]))


def _advertisers(cell: Cell) -> Iterator[dict[str, str]]:
    headings = {name: name for name in _PER_ADVERTISER} | {"optimal_profit": f"regret of {NEVER}"}
    for agent, totals in cell.totals.groupby("agent"):
        row = {"agent": f"{agent} {label(cell.learners[agent].method)}"}
        for name, heading in headings.items():
            if name in totals:
                interval = Sample.of(totals[name].to_numpy()).interval()
                cap = (
                    totals[BUDGET.name].max()
                    if name == "spend" and cell.problem.budgets[agent]
                    else None
                )
                row[heading] = figure(interval.within(cell.metrics[name].low, cap))
        yield row


def replay(shown: dict[Comparison, list[Cell]]) -> Iterator[Table]:
    logs = {one: cells for one, cells in shown.items() if one.problem.sampling == "blocks"}
    rows = []
    for comparison, cells in logs.items():
        where = {"log": comparison.name} if len(logs) > 1 else {}
        for cell in cells:
            metrics = [metric for metric in cell.outcome.metrics if metric.tabled and metric.final]
            figures = {m.title.lower(): figure(sampling.interval(cell, m.name)) for m in metrics}
            rows.append(where | {"bidder": comparison.label(cell)} | figures)
        totals = cells[0].outcome.totals
        if LOGGED[0].name in totals:
            own = {m.name.removeprefix("logged_"): number(totals[m.name]) for m in LOGGED}
            rows.append(where | {"bidder": "the log's own bids"} | own)
        ceilings = {"conversions": CONVERSIONS_CEILING.name, "profit": PROFIT_CEILING.name}
        figures = {
            column: number(totals[name]) for column, name in ceilings.items() if name in totals
        }
        rows.append(where | {"bidder": "ceiling, in hindsight"} | figures)
    if rows:
        note = intervals_note(list(logs))
        if any("surplus" in row for row in rows):
            note += (
                " Predicted conversions add up the log's rates as they stand. Surplus is profit "
                "with those rates, calibrated to the log's conversions, in place of the outcomes."
            )
        brief = [c for c in ("log", "bidder", "profit", "conversions", "spend") if c in rows[0]]
        yield Table("replay", "What was won", rows, note, brief)


def against_the_owner(winners: Sequence[Conclusion]) -> Iterator[Conclusion]:
    """Each winner's profit beside that of the bids in the log."""
    for winner in winners:
        cell = winner.winner
        comparison = winner.comparison
        if cell is None or comparison is None or LOGGED[0].name not in cell.metrics:
            continue
        totals = cell.outcome.totals
        gain = sampling.sample(cell, "profit") - sampling.sample(cell, LOGGED[0].name)
        lead = gain.interval()
        if sampling.too_few_events(cell, cell.metrics["profit"]):
            lead = Interval(lead.mean)
        size = lead if lead.mean >= 0 else Interval(-lead.mean, -lead.high, -lead.low)
        clear = "" if size.low > 0 else ", which may be luck"
        where = f"With {comparison.name}: " if comparison.name else ""
        headline = f"{where}The log's own bids earned {number(totals['logged_profit'])}."
        sentence = (
            f"{comparison.label(cell)} earns {figure(size)} {'more' if lead.mean >= 0 else 'less'}"
            f"{clear}. It spends {number(totals['spend'])}, and they spent "
            f"{number(totals['logged_spend'])}."
        )
        yield Conclusion(headline, [sentence], comparison)


def beyond_the_evidence(winners: Sequence[Conclusion]) -> Iterator[Conclusion]:
    """A winner whose figures rest on a fitted market's guesses."""
    for winner in winners:
        if winner.winner is None or winner.comparison is None:
            continue
        share = winner.winner.outcome.totals.get(OUTSIDE_EVIDENCE.name, 0)
        if share > _MOSTLY_SUPPORTED:
            name = winner.comparison.label(winner.winner)
            headline = f"In {share:.0%} of auctions, {name} bids where the log gives no evidence."
            advice = "Its figures are partly a guess. Log a wider range of bids, and fit again."
            yield Conclusion(headline, [advice], winner.comparison, alarm=True)


def pacing(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    """Each budget beside what it caps: all spending, or that on exploring."""
    rows = []
    for comparison in (one for one in comparisons if len(one.problem.budgets) == 1):
        for cell in (cell for cell in comparison.cells if BUDGET.name in cell.metrics):
            totals = cell.outcome.totals
            row = {"budget": comparison.name or "as given", "cell": comparison.label(cell)}
            if has_bound(comparison):
                row["profit / bound"] = figure(share_of_bound(cell), like=0.1)
            for metric in (metric for metric in cell.outcome.metrics if metric.high == BUDGET.name):
                used = totals[metric.name] / (totals[BUDGET.name] or 1)
                row[f"{metric.title.lower()} / budget"] = number(used, like=0.1)
            rows.append(row)
    if rows:
        note = intervals_note(comparisons)
        if any(map(has_bound, comparisons)):
            note = f"Expected profit as a share of the fluid bound. {note}"
        yield Table("bound", "How the budget was used", rows, note)


def has_bound(comparison: Comparison) -> bool:
    """Whether its one learner's regret is counted from the fluid bound."""
    capped = len(comparison.problem.budgets) == 1 and comparison.problem.budgets[0] is not None
    return capped and {"regret", "optimal_profit"} <= comparison.cells[0].metrics.keys()


def share_of_bound(cell: Cell) -> Interval:
    return Sample.of(score_draws(cell)).interval().within(None, 1)
