import re
import shutil
import subprocess

import pytest
from matplotlib.figure import Figure

from bidexp.analysis.analyse import analyse
from bidexp.analysis.findings import Findings, Table
from bidexp.cli import main
from bidexp.report import terminal
from bidexp.report.figures import figures
from bidexp.report.latex import latex

pytestmark = pytest.mark.usefixtures("undrawn")

AWKWARD = [
    "[0.5,1]",
    "*a",
    r"50% & $x_1^2$ #{}~\end",
    "<b>|",
    "café Größe",
    "靴 🙂 Ωж",
    "\x1b[2J\n\n",
]


def drawn(results):
    for plot in figures(results):
        figure = Figure()
        plot.draw(figure)
        yield plot, figure


def test_a_method_keeps_its_colour_whichever_wins(run):
    results = run(
        "method=shading,oracle,bayes env=thesis,crowded budget=hard budget.total=9 steps=200"
    )
    colours = {}
    for _, figure in drawn(results):
        for line in (line for axes in figure.axes for line in axes.lines):
            colours.setdefault(line.get_label(), set()).add(line.get_color())
    methods = [colours[name] for name in ("shading", "oracle", "bayes")]
    assert [len(seen) for seen in methods] == [1, 1, 1] and len(set.union(*methods)) == 3


def test_no_curve_and_no_market_is_left_out(run):
    results = run(
        "method=shading bidder.factor=range(0.3,1,0.05) env.ads=range(2,8)", steps=30, points=3
    )
    _, overview = next(drawn(results))
    assert [axes.get_title() for axes in overview.axes] == [f"ads={ads}" for ads in range(2, 8)]
    for axes in overview.axes:
        faint = sum(
            len(one.get_segments()) for one in axes.collections if "other" in one.get_label()
        )
        assert len(axes.lines) - 1 + faint == 14
    assert sum(plot.name.startswith("curves") for plot in figures(results)) == 6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_a_table_compiles_whatever_its_labels_hold(tmp_path):
    rows = [{AWKWARD[0]: text, "regret": "1 ± 2"} for text in AWKWARD]
    body = latex(Table("t", "", rows))
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, input=b"", capture_output=True
    )
    assert done.returncode == 0, done.stdout


def test_a_keyword_sweep_gives_advice_and_keeps_escape_codes_off_the_terminal(tmp_path, capsys):
    keyword = "\x1b]0;owned\x07[red]shoes\x9b2J"
    rows = f"keyword,clicks,conversions,cpc\n{keyword},40,2,1\nboots,30,1,1\nsocks,900,9,1\n"
    (tmp_path / "k.csv").write_text(rows)
    words = ["method=kg_star,round_robin", f"env.path={tmp_path / 'k.csv'}", "budget.total=90"]
    assert main([*words, f"store={tmp_path}", "tracking=false", "hydra/launcher=basic", "-m"]) == 0
    shown = capsys.readouterr().out
    assert shown.strip().startswith("Buy ") and r"\x1b]0;owned\x07[red]shoes" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown)
    assert len(list(tmp_path.glob("*/advice.csv"))) == 1
    assert main(["method=\x1b[2J"]) == 2 and "\x1b" not in capsys.readouterr().err


def test_a_sampled_value_beside_the_bound_has_its_interval_and_its_explanation(run):
    results = run("method=kg_star env.arms=[{rewards:[0,1],prior:[1,1],copies:2}] budget.total=2")
    (table,) = [table for table in analyse(results).tables if table.name == "values"]
    assert "±" in table.rows[0]["value"] and "sampling noise" in table.note


def test_the_terminal_names_the_columns_that_it_leaves_out(capsys):
    row = {"cell": "a", "profit": "1", "wins": "2", "surplus": "3"}
    terminal.show(Findings(tables=[Table("t", "Title", [row], "Totals.", ["cell", "profit"])]))
    assert "Totals. The report also has wins and surplus." in capsys.readouterr().out
