"""Which figures a report has."""

from collections.abc import Iterator

from bidexp.analysis.fit import fits
from bidexp.analysis.keywords import budgets
from bidexp.analysis.results import Results
from bidexp.analysis.studies import studies
from bidexp.report import curves, fit, keywords, markets, parameters, scores, search
from bidexp.report.plots import Palette, Plot


def figures(results: Results) -> Iterator[Plot]:
    palette = Palette(results.comparisons)
    if results.scores:
        yield scores.heat_map(results.scores)
        yield from curves.overview(results.comparisons, palette)
        return
    searches = studies(results)
    decisive = [study.comparison for study in searches] or results.comparisons
    auctions = [one for one in decisive if one.problem.has_auctions]
    yield from keywords.values(budgets(decisive), palette)
    yield from curves.overview(auctions, palette)
    yield from fit.checks(fits(results.comparisons))
    yield from curves.learning(auctions, palette)
    yield from markets.revenue(auctions, palette)
    yield from markets.pacing(auctions, palette)
    if not searches:
        yield from parameters.effects(auctions, palette)
    for study in searches:
        yield from search.history(study)
