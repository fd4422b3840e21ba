"""`rerun`, `trace`, `--version`, and paths as users name them."""

import shlex
from importlib import metadata

import numpy as np
import pandas as pd
import pytest

import bidexp
from bidexp.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")


def rerun(results, *overrides):
    before = set(results.folder.parent.glob("2*"))
    words = ["rerun", str(results.folder), "tracking=false", "hydra/launcher=basic"]
    assert main([*words, *overrides]) == 0
    (folder,) = set(results.folder.parent.glob("2*")) - before
    return bidexp.load(folder)


@pytest.mark.parametrize(
    "line",
    [
        "method=shading,greedy exploration.c_over=0.3,2 env=thesis,rare",
        "env=auctiongym env.agents=[bayes,{method:greedy,budget:dual,budget.total:3}]"
        " bidder.interval=50",
        "method=shading bidder.factor=interval(0,1) hydra.sweeper.n_trials=2"
        " hydra.sweeper.holdout.repeats=2",
    ],
)
def test_a_rerun_gives_identical_rows(run, line):
    first = run(line, steps=150, repeats=2)
    again = rerun(first)
    assert (again.folder / "results.csv").read_bytes() == (
        first.folder / "results.csv"
    ).read_bytes()


def test_a_rerun_with_more_repeats_runs_only_the_new_ones_unless_the_code_changed(run, own):
    source = """
        class Mine(bidexp.Bidder):
            def start(self, brief):
                with open(__file__ + ".repeats", "a") as note: note.write(f"{brief.repeats} ")
            def bid(self, auctions, choice): return bidexp.Quote(0.8 * choice.worth)
    """
    folder = own("bidder", source)
    first = run("method=oracle bidder=mine steps=200 repeats=2", config_dir=folder)
    more = rerun(first, "repeats=5")
    pd.testing.assert_frame_equal(more.curves, rerun(more).curves)
    own("bidder", source.replace("0.8", "0.75"))
    rerun(first, "repeats=6")
    assert next(folder.glob("*.repeats")).read_text() == "2 3 5 6 "


def test_a_rerun_takes_overrides_and_finds_its_data_from_another_folder(
    run, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("click,price,pctr\n1,2,0.5\n0,4,0.5\n")
    first = run("env=replay env.path=log.csv method=linear bidder.scale=5,9 repeats=1")
    monkeypatch.chdir(first.folder)
    assert rerun(first, "env.value=3,7").results.profit.tolist() == [1, 5, -3, 1]
    assert rerun(first, "bidder.scale=5").results.spend.tolist() == [2]
    assert main(["rerun", str(first.folder), "bidder.scael=1"]) == 2
    assert "did you mean bidder.scale?" in capsys.readouterr().err


@pytest.mark.parametrize("market", ["env=unequal,crowded", "env=auctiongym env.advertisers=3"])
def test_a_trace_explains_the_totals(run, market):
    results = run(f"method=bayes {market} steps=260 repeats=3 trace=2")
    trace = pd.read_parquet(results.folder / "trace.parquet")
    assert (trace.won == ((trace.bid >= trace.price) & (trace.bid > 0))).mean() > 0.99
    keys = [key for key in ("env", "repeat", "agent") if key in trace]
    sums = trace.assign(profit=trace.value * trace.converted - trace.paid).groupby(keys)
    expected = results.results.query("repeat < 2").set_index(keys).sort_index()
    for name in ("profit", "regret"):
        assert sums[name].sum().to_numpy() == pytest.approx(expected[name])
    assert set(trace.step) == set(range(1, 261))
    assert np.isfinite(trace[["ad", "estimate", "true_rate", "best_ad"]]).all(axis=None)
    plain = run(f"method=bayes {market} steps=260 repeats=3")
    pd.testing.assert_frame_equal(plain.results, results.results)


def test_the_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"bidexp {metadata.version('bidexp')}\n"


@pytest.mark.parametrize("store", ["2026_01_03", "1e3", "a,b", "my runs (1)", "it's"])
def test_paths_are_taken_as_typed_and_printed_commands_can_be_pasted(
    tmp_path, monkeypatch, capsys, store
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "May, June.csv").write_text("click,price,pctr\n1,2,0.5\n0,4,0.5\n")
    words = ["env=replay", "env.path=May, June.csv", "method=linear", "tracking=false"]
    assert main([*words, f"store={store}"]) == 0
    assert len(list((tmp_path / store).glob("*/results.csv"))) == 1
    printed = capsys.readouterr().out.split("Next: ")[1].splitlines()[1]
    assert main([*shlex.split(printed)[3:], "tracking=false", "hydra/launcher=basic"]) == 0
    assert len(list((tmp_path / store).glob("*/results.csv"))) == 2


@pytest.mark.parametrize(
    "line", ["hydra.run.dir=here/${steps}", "hydra.sweep.dir=here/60 seed=1,2 -m"]
)
def test_hydras_own_keys_choose_the_result_folder(tmp_path, monkeypatch, capsys, line):
    monkeypatch.chdir(tmp_path)
    words = [*line.split(), "method=oracle", "steps=60", "tracking=false", "hydra/launcher=basic"]
    assert main(words) == 0 and (tmp_path / "here" / "60" / "results.csv").exists()
    assert main(words) == 2 and "is not empty" in capsys.readouterr().err
    assert main([*words, "resume=here/60"]) == 0
    assert (
        not list(tmp_path.glob("outputs/*/manifest.json"))
        and not (tmp_path / "here" / "studies").exists()
    )
