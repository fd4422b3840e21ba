"""Words for one comparison: what won, by how much, what ties with it, and what to run next."""

from collections.abc import Collection, Sequence
from statistics import median_low

import numpy as np

from bidexp.analysis import sampling
from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.findings import Conclusion, NextStep
from bidexp.analysis.numbers import counted, figure, listed, number, rounded_up
from bidexp.analysis.screening import draws_to_separate
from bidexp.store.cells import Cell
from bidexp.store.folder import Folder
from bidexp.store.lines import command_line

#: More repeats than this are not worth suggesting.
_MOST_REPEATS = 1000


def conclude(comparison: Comparison) -> Conclusion:
    best, *others = comparison.cells
    where = f"With {comparison.name}: " if comparison.name else ""
    result = achievement(comparison, best)
    never = against_never_bidding(best)
    if not others:
        sentences = [*never, *why_no_interval(comparison)]
        return Conclusion(f"{where}{result}.", sentences, comparison, best, loses_money(best))
    if not comparison.pairs:
        headline = f"{where}Nothing can be said about which is best."
        seen = f"In this run {result}, which may be luck."
        sentences = [*why_no_interval(comparison), seen, *never]
        return Conclusion(headline, sentences, comparison, None, loses_money(best))
    role = "leads, but not clearly" if _with_verdict(comparison, "tied") else "wins"
    if _twins(comparison):
        role = "shares the lead"
    headline = f"{where}{comparison.label(best)} {role}."
    metric = comparison.metric
    score = f"Its {metric.title.lower()} is {figure(comparison.interval(best))}{_scope(best)}."
    sentences = [score, *_margins(comparison), *ties(comparison), *never]
    return Conclusion(headline, sentences, comparison, best, loses_money(best))


def achievement(comparison: Comparison, cell: Cell) -> str:
    """Such as `greedy has a regret of 541 ± 183 over 5 worlds`."""
    metric = comparison.metric.title.lower()
    article = "an" if metric[0] in "aeiou" else "a"
    score = figure(comparison.interval(cell))
    return f"{comparison.label(cell)} has {article} {metric} of {score}{_scope(cell)}"


def loses_money(cell: Cell) -> bool:
    """By the env's own objective, whatever the sweep is ranked by."""
    metric = cell.metrics[cell.problem.objective]
    never = sampling.never_bidding(cell, metric.name)
    if never is None:
        return False
    shortfall = metric.sign * (cell.outcome.totals[metric.name] - never.mean)
    return shortfall > 1e-6 * abs(never.mean)  # a cell that never wins differs only by rounding


def against_never_bidding(cell: Cell) -> list[str]:
    metric = cell.metrics[cell.problem.objective]
    never = sampling.never_bidding(cell, metric.name)
    if never is None:
        return []
    level = f"{metric.title.lower()} of {number(never.mean)}"
    if loses_money(cell):
        return [f"It earns less than never bidding, which has a {level}."]
    return [f"Never bidding has a {level}."] if never.mean else []


def why_no_interval(comparison: Comparison) -> list[str]:
    cell = comparison.cells[0]
    if comparison.pairs:
        return []
    if cell.problem.sampling == "repeats":
        return ["One repeat gives no interval."]
    if len(sampling.block_ends(cell)) >= sampling.LEAST_BLOCKS:
        if sampling.too_few_events(cell, comparison.metric):
            return [f"Fewer than {sampling.LEAST_EVENTS} conversions give no valid interval."]
        return [f"On a log, {comparison.metric.name} has no valid interval for these bidders."]
    if cell.problem.budgets[0]:
        return [
            "Under a budget, what is spent early is missing later, so a log gives an interval "
            f"only over {sampling.LEAST_BLOCKS} or more episodes; set budget.episode."
        ]
    return [f"A log's interval needs at least {sampling.LEAST_BLOCKS} points and auctions."]


def ties(comparison: Comparison) -> list[str]:
    twins = _twins(comparison)
    tied = [cell for cell in _with_verdict(comparison, "tied") if cell not in twins]
    worse = len(_with_verdict(comparison, "worse"))
    sentences = []
    if twins:
        verb = "gives" if len(twins) == 1 else "give"
        sentences.append(f"{_names(comparison, twins)} {verb} the very same results.")
    if not tied:
        return [*sentences, f"The other {worse:,} are worse."] if worse > 1 else sentences
    rest = f", and {worse:,} {'is' if worse == 1 else 'are'} worse" if worse else ""
    verb = "ties" if len(tied) == 1 else "tie"
    sentences.append(f"{_names(comparison, tied)} {verb} with it{rest}.")
    needs = _needs(comparison)
    finite = [need for need in needs if np.isfinite(need)]
    if not finite:
        return [*sentences, "They are too close for any likely number of repeats to part them."]
    them = "the two" if len(tied) == 1 else "half of those ties"
    effort = _effort(comparison, median_low(finite))
    return [*sentences, f"If the gaps are as they seem, {effort} would separate {them}."]


def next_step(comparisons: Sequence[Comparison], folder: Folder) -> list[NextStep]:
    """One command for the whole sweep."""
    cell = comparisons[0].cells[0]
    config = cell.job.record.config
    repeats = max(c.cells[0].job.record.config.values["repeats"] for c in comparisons)
    simulated = [one for one in comparisons if one.problem.sampling == "repeats"]

    def rerun(reason: str, *overrides: str) -> list[NextStep]:
        return [NextStep(reason, command_line("rerun", folder.path, *overrides))]

    if "keep_pause" in cell.outcome.facts and all(len(one.cells) == 1 for one in comparisons):
        rules = "method=keep_pause,even_split,cost_split,pause_costly"
        return rerun("Compare it with rules of thumb", rules, "repeats=1000")
    if any(not one.pairs for one in simulated):
        return rerun("Run more repeats, to get intervals", "repeats=20")
    needs = [need for one in simulated for need in _needs(one) if np.isfinite(need)]
    enough = min(max(rounded_up(median_low(needs or [1])), 2 * repeats), _MOST_REPEATS)
    if needs and enough > repeats:
        return rerun("Run more repeats, to separate the ties", f"repeats={enough}")
    if simulated and any(len(one.cells) > 1 for one in simulated):
        seed = max(one.problem.worlds["seed"] for one in simulated) + 1
        return rerun("Confirm it on fresh worlds", f"seed={seed}")
    if cell.problem.objective == "gain" and not cell.problem.has_auctions:
        return []
    rival = "bayes" if cell.problem.has_auctions else "kg_star"
    methods = {one.values["method"] for comparison in comparisons for one in comparison.cells}
    if config.learners or len(methods) > 1:
        return []
    if rival in methods:
        rival = "double_ucb" if rival == "bayes" else "round_robin"
    return rerun(f"Compare it with {rival}", f"method={config.options.method},{rival}")


def _scope(cell: Cell) -> str:
    if cell.problem.sampling == "blocks":
        return f" over {counted(int(cell.steps[-1]), 'auction')} of the log"
    return f" over {counted(cell.job.record.config.values['repeats'], 'world')}"


def _margins(comparison: Comparison) -> list[str]:
    """Its lead over the runner-up and, if that is a setting of its own, over the next method."""
    twins = _twins(comparison)
    best, *others = [cell for cell in comparison.cells if cell not in twins]
    if not others:
        return []
    second, *rest = others
    rivals = [second]
    if _method(second) == _method(best):
        rivals += [cell for cell in rest if _method(cell) != _method(best)][:1]
    like = abs(comparison.interval(best).mean)
    leads = [comparison.lead(best, rival) for rival in rivals]
    parts = [
        f"{figure(lead, max(like, lead.high))} better than {comparison.label(rival)}"
        for rival, lead in zip(rivals, leads, strict=True)
    ]
    return [f"That is {', and '.join(parts)}."]


def _twins(comparison: Comparison) -> set[Cell]:
    """The cells whose every draw equals the best's."""
    best, *others = comparison.samples
    pairs = zip(comparison.cells[1:], others, strict=True)
    return {cell for cell, one in pairs if np.allclose(one.sources[0], best.sources[0], 1e-9, 0)}


def _names(comparison: Comparison, cells: Collection[Cell]) -> str:
    names = listed([comparison.label(cell) for cell in comparison.cells if cell in cells])
    too_long = len(cells) > 3 or (len(cells) > 1 and len(names) > 100)
    return counted(len(cells), "cell") if too_long else names


def _method(cell: Cell) -> dict[str, str]:
    return cell.job.record.config.method


def _with_verdict(comparison: Comparison, verdict: str) -> list[Cell]:
    return [cell for cell in comparison.cells if comparison.verdict(cell) == verdict]


def _needs(comparison: Comparison) -> list[float]:
    """For each tie, the repeats or blocks that would settle it."""
    best = comparison.samples[0]
    pairs = zip(comparison.samples, comparison.verdicts, strict=True)
    cells = len(comparison.cells)
    return [draws_to_separate(best, one, cells) for one, verdict in pairs if verdict == "tied"]


def _effort(comparison: Comparison, draws: float) -> str:
    if comparison.problem.sampling == "repeats":
        return f"about {rounded_up(draws):,} repeats"
    blocks = len(comparison.samples[0].sources[0])
    return f"a log about {rounded_up(max(draws / blocks, 2)):,} times as long"
