"""What users build on: the examples, the contract, and the API."""

import runpy
from pathlib import Path

import pytest

import bidexp

EXAMPLES = Path(__file__).parent.parent / "examples"
PRINTS = {
    "gymnasium_agent": "regret [",
    "learners": "oracle",
    "notebook": "report.html",
    "own_components": "win_rate_target",
    "own_network": "rate_error",
    "stable_baselines": "PPO",
}


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.py")))
def test_the_examples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run = bidexp.run
    monkeypatch.setattr(bidexp, "run", lambda *a, **k: run(*a, **k, tracking=False), raising=False)
    monkeypatch.setattr("sys.argv", [name, "500"])
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert PRINTS[name] in capsys.readouterr().out


def test_a_plain_module_learns_and_keeps_repeats_apart(tmp_path):
    bidexp.check_contract("allocator=deep", config_dir=EXAMPLES / "mine")
    keys = {"config_dir": EXAMPLES / "mine", "store": tmp_path, "tracking": False}
    error = bidexp.run("allocator=deep", steps=6000, repeats=2, points=6, **keys).curves.rate_error
    assert error[5] < 0.6 * error[0]


@pytest.mark.parametrize(
    ("amount", "promise"),
    [
        ("np.random.default_rng().random(choice.rate.shape)", "same seed"),
        ("choice.worth * choice.worth.max(axis=0)", "other repeats"),
        ("choice.worth * (0.5 + len(auctions.step) / 200)", "blocks are cut"),
    ],
)
def test_the_contract_catches_what_it_promises_to(tmp_path, amount, promise):
    module = promise.replace(" ", "_")
    (tmp_path / f"{module}.py").write_text(
        "import numpy as np, bidexp\nclass Bad(bidexp.Bidder):\n"
        f"    def bid(self, auctions, choice): return bidexp.Quote({amount})"
    )
    (tmp_path / "bidder").mkdir()
    (tmp_path / "bidder" / "bad.yaml").write_text(f"_target_: {module}.Bad")
    with pytest.raises(AssertionError, match=promise):
        bidexp.check_contract("method=oracle", "bidder=bad", config_dir=tmp_path)


def test_a_merge_pairs_only_results_from_the_same_worlds(tmp_path):
    def run(*words):
        base = "method=oracle", "bidder=truthful"
        return bidexp.run(*base, *words, steps=200, points=2, store=tmp_path, tracking=False).folder

    folders = [run("bidder.shading=0.8"), run("bidder.shading=0.9"), run("seed=3")]
    merged = bidexp.merge([*folders, folders[0]])
    assert list(merged.results.columns[:4]) == ["method", "bidder", "seed", "bidder.shading"]
    assert len(merged.results) == 15 and len(bidexp.load(merged.folder).results) == 15
    assert merged.summary.comparison.tolist() == [1, 1, 2]
    assert merged.summary.seed.tolist() == [2, 2, 3]


def test_the_api_raises_when_a_job_fails(tmp_path):
    mine = Path(__file__).parent / "mine"
    with pytest.raises(bidexp.JobsFailed, match="the bidder broke"):
        bidexp.run(
            "method=shading", "bidder.fault=raises", config_dir=mine, store=tmp_path, tracking=False
        )
