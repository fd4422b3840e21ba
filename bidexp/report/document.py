"""The blocks of a report, written as one HTML page with its figures and tables beside it."""

import base64
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from bidexp.store.folder import atomically, write_text

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "text.parse_math": False,  # labels hold users' text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    title: str
    rows: Sequence[Mapping[str, str]]
    note: str = ""
    headline: bool = False  # printed in the terminal too

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows).fillna("")


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    draw: Callable[[Figure], None]
    note: str = ""


@dataclass(frozen=True)
class Note:
    text: str
    alarm: bool = False


Block = Table | Plot | Note


def write(folder: Path, blocks: Sequence[Block], manifest: Mapping[str, Any]) -> None:
    images = {}
    for block in blocks:
        if isinstance(block, Table):
            latex = block.frame.to_latex(index=False, escape=True)
            write_text(folder / f"{block.name}.tex", latex.replace("±", r"$\pm$"))
        elif isinstance(block, Plot):
            images[block.name] = base64.b64encode(_save(folder, block)).decode()
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True).from_string(source)
    write_text(folder / "report.html", page.render(blocks=blocks, images=images, **manifest))


def _save(folder: Path, plot: Plot) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # About glyphs that the font lacks, or labels too long to lay out.
        warnings.simplefilter("ignore", UserWarning)
        figure = Figure(layout="constrained")
        plot.draw(figure)
        for suffix in ("png", "pdf"):
            with atomically(folder / f"{plot.name}.{suffix}") as scratch:
                figure.savefig(scratch, dpi=130)
            figure.set_layout_engine("none")
    return (folder / f"{plot.name}.png").read_bytes()
