"""Runs the commands and the Python of the manual at small sizes, and follows its links."""

import re
import shlex
from pathlib import Path

import pytest

import bidexp
from bidexp.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK = "hydra/launcher=basic tracking=false points=3"
#: What makes each experiment small, and a file that it must write.
EXPERIMENTS = {
    "ablation": (
        "exploration.c_alc=0.5 exploration.c_opt=0,1 exploration.c_over=0,1",
        "effects.png",
    ),
    "accounts": ("env.shape=small,retail", "cells.tex"),
    "auctionnet": ("", "curves.png"),
    "baselines": (
        "method=greedy,dm,bayes exploration.c_alc=0 exploration.c_over=1 env.ads=3",
        "methods.tex",
    ),
    "benchmark": ("market=basic,budget hydra.sweeper.n_trials=1", "benchmark.png"),
    "budgeted": ("budget.total=2,4", "values.png"),
    "markets": ("method=bayes,greedy", "markets.png"),
    "multi_bidding": ("exploration.c_opt=[0.5,1] exploration.c_over=1", "markets.png"),
    "my_account": (f"env.path={ROOT / 'examples' / 'keywords.csv'}", "advice.xlsx"),
    "pacing": ("budget.share=0.5,0.25", "bound.png"),
    "schedule": ("allocator.training.steps=1 exploration.c_opt=0", "cells.tex"),
    "tune": ("", "search.png"),
}
#: Other tests cover these: a server, a cluster, outside data, and names that stand for any.
ELSEWHERE = re.compile(r"bidexp ui|launcher=ray|test\.txt|NAME|<folder>")


def commands(page):
    text = page.read_text().replace("\\\n", " ")
    found = re.findall(r"^ *(python -m bidexp .*)|`(python -m bidexp [^`]*)`", text, re.M)
    lines = (re.sub(r" \[.*\]$| \.\.\.$", "", block or inline) for block, inline in found)
    return [shlex.split(line, comments=True)[3:] for line in lines if not ELSEWHERE.search(line)]


def small(words):
    """Later overrides replace earlier ones."""
    line = " ".join(words)
    if words[0] in ("report", "merge", "upload", "--help"):
        return words
    if words[0] == "log":
        return [*words, "steps=3000"]
    experiment = re.search(r"experiment=(\w+)", line)
    more = f"steps=150 repeats=2 {QUICK} {EXPERIMENTS[experiment[1]][0] if experiment else ''}"
    if "experiment=tune" in line or ("n_trials" in line and not experiment):
        more += " hydra.sweeper.n_trials=3 hydra.sweeper.holdout.repeats=2"
    return [*words, *more.split()]


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("conf/experiment/*.yaml")))
def test_every_shipped_experiment_runs(home, name):
    more = ["method=bayes,greedy"] * (name == "benchmark")
    assert main(small([f"+experiment={name}", *more, "-m"])) == 0
    (written,) = home.glob(f"outputs/*/{EXPERIMENTS[name][1]}")
    assert len(bidexp.load(written.parent).finished) > 2


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(home, page, capsys):
    folder = bidexp.run("method=oracle", steps=50, tracking=False, report=False).folder
    write_files(page, home)
    for words in commands(page):
        words = [str(folder) if word == "FOLDER" else word for word in words]
        assert main(small(words)) == 0, (words, capsys.readouterr().err)


def write_files(page, home):
    """A block whose first line is a comment with a path is that file."""
    for name, text in re.findall(r"```\w+\n# (\S+\.(?:py|yaml))\n(.*?)```", page.read_text(), re.S):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def python_of(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.S)


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("page", list(filter(python_of, PAGES)), ids=lambda page: page.name)
def test_a_pages_python_runs_in_order(home, page, monkeypatch):
    run = bidexp.run
    sizes = {"steps": 150, "repeats": 2}
    monkeypatch.setattr(
        bidexp, "run", lambda *a, **k: run(*a, *QUICK.split(), **k | sizes), raising=False
    )
    names = {"bidexp": bidexp, "__name__": "__main__"}
    for block in python_of(page):
        exec(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings], (
                anchor
            )
