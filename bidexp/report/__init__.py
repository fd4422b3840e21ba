"""Tables and plots of whatever a command swept."""

import shlex

from bidexp.analysis.results import Results
from bidexp.command import Ending
from bidexp.report import budgeted, comparison, markets, parameters, search
from bidexp.report.document import Block, Note, Table, write
from bidexp.report.groups import Sweep
from bidexp.store.folder import Folder

#: Each looks at the sweep, and adds what it has to say about it, if anything.
_SECTIONS = (
    budgeted.advice,
    budgeted.policies,
    search.holdout,
    markets.learners,
    markets.replay,
    markets.pacing,
    parameters.ablation,
    comparison.methods,
    comparison.curves,
    comparison.cells,
    parameters.effects,
    parameters.heat_maps,
    search.history,
)


def publish(folder: Folder) -> Ending:
    """Write results.csv, curves.parquet and the report, from the jobs that have ended."""
    results = Results.load(folder)
    results.save()
    sweep = Sweep(results)
    blocks: list[Block] = [
        Note(f"Job {cell.job.number} ({cell.job.name}) failed: {cell.outcome.reason}", alarm=True)
        for cell in results.failed
    ]
    blocks += [block for section in _SECTIONS for block in section(sweep)]
    write(folder.path, blocks, results.manifest)
    tables = [block for block in blocks if isinstance(block, Table)]
    lines = [f"Results: {folder.path}", f"Report:  {folder.path / 'report.html'}"]
    if (folder.path / "winner.yaml").exists():
        folders = [str(folder.path), *search.record(sweep)["config_dirs"]]
        options = shlex.join(word for path in folders for word in ("--config-dir", path))
        lines.append(f"Winner:  python -m bidexp {options} --config-name winner")
    return Ending(results, [table for table in tables if table.headline] or tables[:1], lines)
