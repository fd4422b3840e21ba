"""From a folder's results to its findings."""

from dataclasses import replace

from bidexp.analysis import benchmark, keywords, markets, tables
from bidexp.analysis.ablation import Ablation
from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.conclusions import conclude, next_step
from bidexp.analysis.findings import Conclusion, Findings, Table
from bidexp.analysis.fit import fits
from bidexp.analysis.numbers import counted
from bidexp.analysis.results import Results
from bidexp.analysis.studies import studies
from bidexp.store.folder import Folder


def analyse(results: Results) -> Findings:
    findings = Findings()
    comparisons = results.comparisons
    _state_gaps(results, findings)
    if not comparisons:
        return findings
    if scores := results.scores:
        findings.conclusions += benchmark.conclusions(scores)
        findings.tables = _one_brief([*benchmark.tables(scores), tables.every_cell(comparisons)])
        findings.figures = benchmark.headline_figures(scores)
        findings.notes = _notes(comparisons)
        return findings
    shown = {comparison: comparison.cells for comparison in comparisons}
    if searches := studies(results):
        for study in searches:
            findings.conclusions.append(study.conclusion())
            findings.next_steps.append(study.next_step())
            findings.tables += study.tables()
        shown = {study.comparison: study.finalists for study in searches}
    else:
        _conclude_grid(comparisons, findings)
        findings.next_steps += next_step(comparisons, Folder(results.folder))
    for comparison, advice in advised(results):
        if not comparison.overspends or len(comparisons) == 1:
            findings.conclusions.insert(0, advice[0].conclusion(comparison))
            findings.tables.insert(0, advice[0].table())

    findings.conclusions[:0] = keywords.doubts(comparisons)
    findings.tables += keywords.value_table(keywords.budgets(list(shown)))
    findings.tables += markets.learners(list(shown))
    if all(len(cells) == 1 for cells in shown.values()):
        findings.tables += markets.replay(shown)
    if not searches:
        findings.tables += list(tables.best_settings(comparisons)) or tables.leaders(comparisons)
    findings.tables.append(tables.every_cell(comparisons))
    if any(len(cells) > 1 for cells in shown.values()):
        findings.tables += markets.replay(shown)
    findings.tables += markets.pacing(list(shown))
    findings.conclusions += markets.against_the_owner(findings.winners)
    findings.conclusions += markets.beyond_the_evidence(findings.winners)
    for fit in fits(comparisons):
        findings.conclusions.append(fit.conclusion())
        findings.tables.append(fit.table())
    findings.tables = _one_brief(findings.tables)
    read = (cell.outcome.facts.get("read", ()) for one in comparisons for cell in one.cells)
    findings.inputs = list(dict.fromkeys(line for lines in read for line in lines))
    findings.notes = _notes(comparisons)
    return findings


def advised(results: Results) -> list[tuple[Comparison, list[keywords.Advice]]]:
    """The advice of each comparison that has any, the last comparison first."""
    within = [one for one in results.comparisons if not one.overspends] or results.comparisons
    found = [(one, keywords.advice_of(one, within == [one])) for one in results.comparisons]
    return [(comparison, advice) for comparison, advice in reversed(found) if advice]


def _state_gaps(results: Results, findings: Findings) -> None:
    """What is missing from the findings comes before them."""
    if failed := results.failed:
        reasons = [cell.failure for cell in failed]
        headline = f"{counted(len(failed), 'job')} failed."
        findings.conclusions.append(Conclusion(headline, reasons, alarm=True))
    if waiting := len(Folder(results.folder).jobs()) - len(results.cells):
        headline = f"{counted(waiting, 'job')} did not end, so these findings are partial."
        findings.conclusions.append(Conclusion(headline, alarm=True))


def _conclude_grid(comparisons: list[Comparison], findings: Findings) -> None:
    for comparison in comparisons:
        alone = len(comparison.cells) == 1
        if alone and "advice" in comparison.cells[0].outcome.facts:
            continue  # its advice is the answer
        if alone and comparison.overspends and len(comparisons) > 1:
            continue  # it is in the tables, and no answer to how to spend the budget
        if ablation := Ablation.of(comparison):
            findings.conclusions.append(ablation.conclusion())
            findings.tables.append(ablation.table())
        findings.conclusions.append(conclude(comparison))


def _one_brief(found: list[Table]) -> list[Table]:
    """A terminal has room for the first table that fits it."""
    first = next((table for table in found if table.brief), None)
    return [table if table is first else replace(table, brief=()) for table in found]


def _notes(comparisons: list[Comparison]) -> list[str]:
    notes = []
    for comparison in comparisons:
        if comparison.problem.baseline:
            notes.append(f"Regret is counted from {comparison.problem.baseline}.")
        if len(comparison.problem.budgets) > 1:
            notes.append("A market's figures add up all its advertisers.")
        for cell in comparison.cells:
            if "advice" not in cell.outcome.facts:
                notes += cell.outcome.facts.get("notes", ())
    if len(comparisons) > 1:
        notes.insert(0, "Cells are ranked together only if they share their worlds and budget.")
    return list(dict.fromkeys(notes))
