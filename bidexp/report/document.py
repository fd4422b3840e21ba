"""Writes the report: one self-contained page, with its figures and tables beside it."""

import base64
import warnings
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bidexp.analysis.findings import Findings
from bidexp.report.latex import latex
from bidexp.report.plots import Plot
from bidexp.store.files import atomically, write_text
from bidexp.store.folder import Folder

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # left to itself, it measures every axis at every drawing
    "legend.frameon": False,
    "text.parse_math": False,  # labels hold users' text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "bidexp",  # the same figure gives the same file
}
_FORMATS: Any = {"png": {"pil_kwargs": {"compress_level": 3}}, "pdf": {}, "svg": {}}
#: A longer table is folded, so that the figures after it are not pages away.
_LONG_TABLE = 25


def write_report(folder: Folder, findings: Findings, plots: Iterable[Plot]) -> None:
    for table in findings.tables:
        write_text(folder.path / f"{table.name}.tex", latex(table))
    drawn = [(plot, base64.b64encode(_save(folder.path, plot)).decode()) for plot in plots]
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    manifest = folder.manifest
    html = page.render(manifest=manifest, findings=findings, plots=drawn, long=_LONG_TABLE)
    write_text(folder.path / "report.html", html)


def _save(folder: Path, plot: Plot) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # About glyphs that the font lacks, or labels too long to lay out.
        warnings.simplefilter("ignore", UserWarning)
        figure = Figure(layout="constrained", dpi=130)
        FigureCanvasAgg(figure)
        plot.draw(figure)
        _lay_out(figure)
        for suffix, options in _FORMATS.items():
            with atomically(folder / f"{plot.name}.{suffix}") as scratch:
                figure.savefig(scratch, **options)
    return (folder / f"{plot.name}.png").read_bytes()


def _lay_out(figure: Figure) -> None:
    """Once for all formats. Saving a figure that has a layout engine draws it twice."""
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    with matplotlib.rc_context(
        {"figure.autolayout": False, "figure.constrained_layout.use": False}
    ):
        figure.set_layout_engine(None)
