import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from bidexp.cli import main
from bidexp.testing import check_contract

CONF = Path(__file__).parents[2] / "conf"
GROUPS = ("method", "env", "allocator", "bidder", "exploration", "budget")
KEYWORD_METHODS = [p.stem for p in CONF.glob("method/*") if "keywords" in p.read_text()]
ACCOUNT_METHODS = [p.stem for p in CONF.glob("exploration/*") if "keep_pause" in p.read_text()]
ARMS = "env.arms=[{rewards:[0,1],prior:[1,1],copies:5}]"
OPTIONS = sorted(f"{group}={p.stem}" for group in GROUPS for p in (CONF / group).glob("*.yaml"))


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """What an option needs beside it, as overrides."""
    log = tmp_path_factory.mktemp("logs") / "market.csv"
    log.write_text("click,price,pctr\n" + "0,3,0.1\n1,1,0.4\n0,2,0.2\n" * 200)
    replay = f"env=replay env.path={log} env.value=9"

    def needed(option):
        group, name = option.split("=")
        if name in ACCOUNT_METHODS or name == "accounts":
            return "method=keep_pause env=accounts env.shape=small budget.total=40"
        if name == "auctionnet" or (name in ("pid", "abid", "online_lp") and group != "budget"):
            return "env=auctionnet allocator=given"
        if name in KEYWORD_METHODS or name == "keywords":
            return f"method=kg_star budget.total=4 {ARMS}"
        return {
            "replay": replay,
            "fitted": f"env.path={log} env.value=9",
            "given": replay,
            "truthful": replay,
            "vw": "method=vw" if group == "exploration" else "",
            "cpa": "budget.target=0.9",
            "linear": f"{replay} bidder.scale=9",
            "rlb": f"{replay} method=rlb budget=hard budget.total=50 env.train_share=0.3",
            "released": "allocator.training.steps=2 bidder.training.steps=2",
            "auctiongym": "env.advertisers=3",
        }.get(name, "bidder.interval=100" if name in ("dm", "ips", "dr") else "") + (
            " budget.share=0.5" if group == "budget" and name != "none" else ""
        )

    return needed


@pytest.mark.parametrize("option", OPTIONS)
def test_every_shipped_option_runs_and_keeps_the_contract(totals, company, option):
    line = f"repeats=2 steps=330 {company(option)} {option}"
    result = totals(line)
    assert set(result.repeat) == {0, 1}
    assert np.isfinite(result.spend).all() and (result.spend >= 0).all()
    if "wins" in result:
        check_contract(*line.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exploration.c_ovr=1", "exploration.c_ovr: exploration=double_ucb has no such key; did"),
        ("step=10", "did you mean steps?"),
        ("+stepz=10", "stepz: no such key"),
        ("+exploration.c_ovr=1", "exploration.c_ovr: no such key"),
        ("exploration.c_opt=-1", "exploration.c_opt: must be greater than or equal to 0"),
        ("exploration.c_opt=nan", "exploration.c_opt: must be a finite number"),
        ("exploration.c_opt=[1,-1]", "exploration.c_opt: must be greater than or equal to 0"),
        ("allocator.training.lr=0", "allocator.training.lr: must be greater than 0"),
        ("steps=0", "steps: must be greater than 0"),
        ("repeats=2.5", "repeats: must be a valid integer"),
        ("seed=-1", "seed: must be greater"),
        ("method=greedy exploration.c_opt=1", "exploration.c_opt: exploration=greedy has no such"),
        ("method=best", "method: no option best; choose from"),
        ("+experiment=none -m", "experiment: no option none"),
        ("+experiment=ablation", "+experiment=ablation: this is a sweep, so add -m"),
        ("env.ads=5,10", "env.ads: this is a sweep, so add -m"),
        ("env.ads=5,0 -m", "env.ads: must be greater than 0"),
        ("env.noise=interval(0.1,1) -m", "env.noise: an interval needs a search"),
        ("+experiment=tune seed=1,2 -m", "seed: a search never tunes its worlds"),
        ("+experiment=tune seed=1002 -m", "holdout.seed: must differ"),
        ("+experiment=tune exploration.c_opt=interval(-1,1) -m", "exploration.c_opt: must be"),
        ("+experiment=tune hydra.sweeper.n_trials=0 -m", "hydra.sweeper.n_trials: must be"),
        ("seed=range(200) env.ads=range(1,200) -m", "over 20,000 jobs"),
        ("bidder._target_=nowhere.Bidder", "bidder: "),
        ("resume=nowhere", "is not a result folder"),
        ("budget=hard", "budget.total: give either this or budget.share"),
        ("exploration=kg_star", "exploration=kg_star needs env=keywords, so it does not fit"),
        ("method=kg_star budget.total=5", "env.path: give a keyword report"),
        (f"method=kg_star {ARMS} budget.total=5 bidder=dm", "bidder=dm needs an auction market"),
        (f"method=kg_star {ARMS} budget=none", "exploration=kg_star needs a budget"),
        (f"method=kg_star {ARMS} budget.share=0.5", "budget=hard needs a market whose optimal"),
        (f"method=optimal {ARMS} budget.total=90", "joint states; lower budget.total, or use"),
        (f"method=gittins {ARMS} budget.total=9000", "limit of 2,000,000 states for one index"),
        (f"method=greedy_order {ARMS} budget.total=9000", "use method=kg_star"),
        (
            "method=kg_star budget.total=1 env.arms=[{rewards:[0,1],prior:[1,0]}]",
            "env.arms.0.prior.1",
        ),
        ("method=linear", "allocator=given needs a log with a predicted rate"),
        (
            "env=auctiongym method=oracle",
            "bidder=oracle needs rivals whose way of bidding is known",
        ),
        ("env=auctiongym env.agents=[dr,best]", "env.agents.1.method: no option best"),
        (
            "env=auctiongym env.agents=[dr,{budget.total:5}]",
            "env.agents.1.budget.total: budget=none",
        ),
        ("env=replay", "env.path: give the auction log"),
        ("device=cuda:7", "finds no cuda:7"),
        ("method=bayes device=cuda", "bayes would not use the GPU"),
        (f"method=kg_star {ARMS} budget.total=5 device=cuda", "kg_star would not use the GPU"),
        ("steps=100000000000", "lower steps"),
        ("env.ads=100000000", "lower env.ads"),
        ("repeats=2000000000", "repeats: "),
        ("+experiment=tune hydra.sweeper.objectives=[surplus] -m", "declares no surplus to"),
        ("+experiment=tune env.noise=interval(0.1,1) -m", "env.noise: it changes the problem"),
        ("+experiment=tune +hydra.sweeper.holdout.stpes=5 -m", "did you mean steps?"),
        ("env.ads=tag(log,choice(1,5)) -m", "log needs an interval or a range"),
        (f"method=kg_star {ARMS} budget.total=5 trace=1", "trace: it has a row for each auction"),
        ("trace=5 steps=5000000", "trace: a job may have 10,000,000 rows"),
        ("steps", "cannot read steps"),
    ],
)
def test_bad_config_gets_one_line_before_any_work(tmp_path, capsys, line, message):
    assert main([*line.split(), f"store={tmp_path / 'store'}"]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "store").exists()


def test_a_file_that_shadows_a_built_in_option_is_refused(tmp_path, capsys):
    (tmp_path / "bidder").mkdir()
    (tmp_path / "bidder" / "win_rate.yaml").write_text("hidden: 3")
    assert main(["--config-dir", str(tmp_path)]) == 2
    assert "has the name of a built-in option" in capsys.readouterr().err


def test_only_what_a_command_needs_is_loaded(tmp_path):
    code = """if True:
        import sys
        from bidexp.cli import main
        assert main(["--help"]) == 0 and main(["bidder.hidden=15,0", "-m"]) == 2
        assert main(["steps=200", "tracking=false", "report=false", f"store={sys.argv[1]}"]) == 0
        assert not {"torch", "mlflow", "matplotlib"} & set(sys.modules)
    """
    shown = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True
    )
    assert all(word in shown.stdout for word in ("eps_greedy", "ablation", "Examples"))


def test_a_sweep_names_the_methods_that_would_leave_the_gpu_idle(run, own, capsys):
    source = """
    class Mine(bidexp.Bidder):
        def bid(self, auctions, choice):
            assert self.brief.device == "cuda"
            return bidexp.Quote(choice.worth)
    """
    folder = own("bidder", source)
    with patch("bidexp.config.jobs.check_device"):
        run(
            "method=oracle bidder=oracle,mine device=cuda steps=20", config_dir=folder, report=False
        )
    assert "device: oracle would not use the GPU" in capsys.readouterr().err
