"""Findings of a benchmark: which method leads, and where each one fails."""

from collections.abc import Iterator

from bidexp.analysis.findings import Conclusion, Table
from bidexp.analysis.intervals import Interval
from bidexp.analysis.numbers import counted, figure, listed, number
from bidexp.analysis.scores import ALL, FLOOR, TUNED, Scores

#: Scores are shown as a figure of this size would be: to two decimals.
_LIKE = 10.0
#: The most methods whose scores in each market fit a terminal, without and with what it tests.
_MOST_COLUMNS, _MOST_BESIDE_TESTS = 3, 2
_WEAKEST = 3


def conclusions(scores: Scores) -> Iterator[Conclusion]:
    if len(scores.ranked) > 1:
        yield _leader(scores)
    for method in scores.methods:
        # A method's tuned form is listed in the tables, and judged here only if it is the better.
        twin = method.removesuffix(TUNED) if method.endswith(TUNED) else method + TUNED
        if twin not in scores.methods[: scores.methods.index(method)]:
            yield _weaknesses(scores, method)


def tables(scores: Scores) -> Iterator[Table]:
    by_market = _by_market(scores)
    if len(scores.ranked) > 1 and not by_market.brief:
        yield _leaderboard(scores)
    yield by_market


def headline_figures(scores: Scores) -> dict[str, float]:
    return {f"score_{method}": scores.score(method, ALL).mean for method in scores.ranked}


def _leader(scores: Scores) -> Conclusion:
    first, second = scores.ranked[:2]
    tied = [method for method, verdict in scores.verdicts.items() if verdict == "tied"]
    lead = (scores.sample(first, ALL) - scores.sample(second, ALL)).interval()
    lost, lost_next = (1 - scores.score(method, ALL).mean for method in (first, second))
    if not lead.known:
        standing = "scores highest, but one world cannot tell that from luck"
    elif tied:
        standing = f"scores highest, and ties with {listed(tied)}"
    else:
        standing = "leads the benchmark"
    losses = f"It loses {lost:.0%} of the attainable profit, and {second} {lost_next:.0%}"
    return Conclusion(f"{first} {standing}. {losses}.", [f"Paired, it is {_text(lead)} ahead."])


def _weaknesses(scores: Scores, method: str) -> Conclusion:
    cells = scores.cells[method]
    mean = {market: scores.score(method, market).mean for market in cells}
    order = sorted(mean, key=mean.__getitem__)
    weakest = listed([f"{one} ({number(mean[one], _LIKE)})" for one in order[:_WEAKEST]])
    headline = f"{method} is weakest in {weakest}."
    if len(order) == 1:
        headline = f"{method} scores {_text(scores.score(method, order[0]))} in {order[0]}."
    if method in scores.ranked:
        headline = (
            f"{method} scores {_text(scores.score(method, ALL))}, and is weakest in {weakest}."
        )

    totals = cells[order[0]].outcome.totals
    sentences = []
    if totals["regret"] > 1e-6 * totals["optimal_profit"] and "bidding_regret" in totals:
        by_bids = min(max(totals["bidding_regret"] / totals["regret"], 0), 1)
        sentences.append(
            f"In {order[0]} ({scores.tests[order[0]]}), {by_bids:.0%} of its regret comes from "
            "its bids, and the rest from its choice of ad."
        )
    if losing := [market for market in order if mean[market] < 0]:
        sentences.append(f"It loses money in {listed(losing)}.")
    sentences += _behind(scores, method)
    for market, reason in list(scores.misfits[method].items())[:_WEAKEST]:
        sentences.append(f"It cannot run in {market}, which counts as 0: {reason}.")
    if method not in scores.ranked:
        sentences.append("It has no aggregate, which needs every market of the suite.")
    return Conclusion(headline, sentences)


def _behind(scores: Scores, method: str) -> Iterator[str]:
    """The markets in which another method is shown to be better, by the widest gap first."""
    gaps = {}
    for market, cell in scores.cells[method].items():
        if scores.markets[market].verdict(cell) == "worse":
            rivals = [one for one in scores.methods if market in scores.cells[one]]
            best = max(rivals, key=lambda one: scores.score(one, market).mean)
            gap = scores.score(best, market).mean - scores.score(method, market).mean
            gaps[f"{market} ({number(gap, _LIKE)} behind {best})"] = gap
    if gaps:
        widest = sorted(gaps, key=gaps.__getitem__, reverse=True)[:_WEAKEST]
        some = ", including" if len(gaps) > len(widest) else ":"
        yield f"It is clearly beaten in {counted(len(gaps), 'market')}{some} {listed(widest)}."
    elif len(scores.methods) > 1 and all(one.pairs for one in scores.markets.values()):
        yield "No market shows another method to be better."


def _leaderboard(scores: Scores) -> Table:
    rows = []
    for method, verdict in scores.verdicts.items():
        worst = min(scores.cells[method], key=lambda market: scores.score(method, market).mean)
        lowest = f"{worst} {number(scores.score(method, worst).mean, _LIKE)}"
        score = _text(scores.score(method, ALL))
        rows.append({"method": method, "score": score, "verdict": verdict, "weakest": lowest})
    return Table("leaderboard", "Leaderboard", rows, _note(scores), list(rows[0]), whole=True)


def _by_market(scores: Scores) -> Table:
    rows = []
    for market in scores.rows:
        figures = {method: _text(scores.score(method, market)) for method in scores.methods}
        rows.append({"market": market, "tests": scores.tests.get(market, "")} | figures)
    count = len(scores.methods)
    brief = ["market", *["tests"] * (count <= _MOST_BESIDE_TESTS), *scores.methods]
    fits = count <= _MOST_COLUMNS or len(scores.ranked) < 2
    shown = brief[: _MOST_COLUMNS + 1] if fits else ()
    return Table("scores", "Score in each market", rows, _note(scores), shown, whole=True)


def _note(scores: Scores) -> str:
    worlds = next(iter(scores.markets.values())).problem.worlds
    note = (
        f"Suite {scores.version}: {counted(worlds['repeats'], 'world')} of {worlds['steps']:,} "
        "auctions in each market, ± 95% intervals. A score is the share of the attainable profit: "
        "0 for never bidding, 1 for the optimum."
    )
    if scores.ranked:
        note += f" The aggregate is their mean, with none counted below {FLOOR:.0f}."
    if any(method.endswith(TUNED) for method in scores.methods):
        note += " Tuning was for each market, on other worlds."
    return note


def _text(score: Interval) -> str:
    return figure(score, _LIKE)
