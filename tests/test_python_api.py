"""Components as Python objects, and calls from within a Hydra program of the user's own."""

import subprocess
import sys
import threading

import pytest

import bidexp
from bidexp.cli import main

pytestmark = pytest.mark.usefixtures("undrawn")
BASE = "method=oracle steps=200 repeats=2"


@pytest.fixture
def shading():
    class Shading(bidexp.Bidder):
        def __init__(self, share=0.5):
            self.share = share

        def bid(self, auctions, choice):
            return bidexp.Quote(self.share * choice.worth)

    return Shading


def test_classes_and_instances_give_what_yaml_gives(run, shading):
    expected = run(f"{BASE} bidder=truthful bidder.shading=0.5,0.9").results.regret.tolist()
    instance = shading(0.9)
    for results in (
        run(f"{BASE} bidder.share=0.5,0.9", bidder=shading),
        run(BASE, bidder=[shading(), instance]),
        run(BASE, shading, instance),
        run(BASE, bidder={"half": shading, "most": instance}),
    ):
        assert results.results.regret.tolist() == expected
    assert results.results.bidder.unique().tolist() == ["half", "most"]
    assert vars(instance) == {"share": 0.9}
    mixed = run(BASE, bidder=[instance, "oracle"]).summary
    assert mixed.bidder.tolist() == ["oracle", "Shading"]
    bidexp.check_contract("method=oracle", bidder=instance)


def test_a_run_of_objects_can_be_run_again_from_its_folder(run, shading, tmp_path):
    first = run(BASE, bidder=shading(0.8))
    again = tmp_path / "again"
    words = "rerun", str(first.folder), "tracking=false", f"hydra.run.dir={again}"
    assert main(words) == 0
    assert bidexp.load(again).results.equals(first.results)


def test_unusable_objects_are_named(run, shading):
    locked = shading()
    locked.lock = threading.Lock()
    needy = type("Needy", (shading,), {"__init__": lambda self, gain: None})
    for keys, message in (
        ({"allocator": shading}, "Shading must subclass bidexp.Allocator"),
        ({"bidder": locked}, "Shading cannot be pickled"),
        ({"bidder": needy}, "bidder.gain"),
        ({"bidder": {"../up": shading}}, "a name has letters"),
    ):
        with pytest.raises(bidexp.InputError, match=message):
            run(BASE, **keys)
    with pytest.raises(bidexp.InputError, match="given twice"):
        run(f"{BASE} bidder=oracle", shading)


NOTEBOOK = """
import bidexp

class Mine(bidexp.Bidder):
    def bid(self, auctions, choice):
        return bidexp.Quote(SHARE * choice.worth)

def regret(*words, **keys):
    results = bidexp.run("method=oracle", *words, steps=100, tracking=False, **keys).results
    return results.regret.tolist()

# One job runs in this process and a sweep in workers. Both must see the latest globals.
for SHARE in (0.5, 0.9):
    expected = regret("bidder=truthful", f"bidder.shading={SHARE}", "seed=2,3")
    assert regret(bidder=Mine()) == expected[:5]
    assert regret("seed=2,3", bidder=Mine) == expected
"""
HYDRA_PROGRAM = """
import gymnasium, hydra, bidexp
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig

ConfigStore.instance().store(name="config", node={"ads": 3})
ConfigStore.instance().store(group="env", name="thesis", node={"unrelated": True})

class Mine(bidexp.Exploration):
    pass

@hydra.main(config_name="config")
def main(config):
    before = HydraConfig.get().runtime.output_dir
    for words in ([], ["seed=1,2"], ["seed=1,2", "hydra.launcher.n_jobs=1"]):
        ads = f"env.ads={config.ads}"
        run = bidexp.run("method=oracle", ads, *words, Mine, steps=50, tracking=False)
        assert run.results.regret.abs().max() < 1e-6
    env = gymnasium.make("bidexp.gym:bidexp/Auction-v0", overrides=[ads])
    assert env.action_space["ad"].n == config.ads
    assert HydraConfig.get().runtime.output_dir == before
    assert HydraConfig.get().job.name == "program"
    assert hydra.compose("config").ads == 3
    print("done", config.ads)

main()
"""


def test_a_notebooks_classes_run_as_they_are_now(tmp_path):
    subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, check=True)


def test_it_works_within_the_users_own_hydra_program(tmp_path):
    (tmp_path / "program.py").write_text(HYDRA_PROGRAM)
    line = [sys.executable, "program.py", "ads=2,4", "-m"]
    shown = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert "done 2" in shown.stdout and "done 4" in shown.stdout, shown.stderr
