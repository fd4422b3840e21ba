"""Shows a folder's findings: in the terminal, and as a page with its figures and tables."""

from bidexp.analysis.analyse import advised, analyse
from bidexp.analysis.results import Results
from bidexp.command import CommandResult
from bidexp.store.folder import Folder
from bidexp.store.spreadsheet import write_csv, write_workbook


def publish(folder: Folder, drawn: bool = True) -> CommandResult:
    """Write the tables and, if it is to be `drawn`, the report, from the jobs that have ended."""
    results = Results.load(folder)
    results.save()
    for _, advice in advised(results):
        for one in advice:
            write_csv(one.frame, folder.path / f"{one.name}.csv")
            if one.name == "advice":
                write_workbook(one.frame, folder.path / "advice.xlsx")
    findings = analyse(results)
    lines = [f"Results: {folder.path}"]
    if drawn:
        from bidexp.report.document import write_report  # loads matplotlib
        from bidexp.report.figures import figures

        write_report(folder, findings, figures(results))
        lines.append(f"Report:  {folder.path / 'report.html'}")
    return CommandResult(results, findings, lines)
