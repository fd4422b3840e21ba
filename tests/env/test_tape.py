"""Worlds that are shared between jobs must be the ones that each would have drawn alone."""

import pytest

from bidexp.env import tape
from bidexp.env.simulated import SimulatedMarket

LINE = "method=greedy env=nonlinear env.drift=2 steps=1300 repeats=2"


@pytest.fixture
def alone(curves, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tape, "_MOST_KEPT", 0)
        return curves(LINE)


def test_a_job_does_not_depend_on_the_jobs_before_it(curves, alone, own, run):
    source = """
    class Mine(bidexp.Bidder):
        def bid(self, auctions, choice):
            auctions.context[:] = 0
            return bidexp.Quote(choice.worth)
    """
    tape._KEPT.clear()
    run(f"{LINE} bidder=mine points=7", config_dir=own("bidder", source), report=False)
    curves(f"{LINE} budget=dual budget.share=0.5")
    assert len(tape._KEPT) == 1
    for other in ("seed=3", "env.noise=0.2", "steps=1200"):
        assert not curves(f"{LINE} {other}").regret.equals(alone.regret)
    assert curves(LINE).equals(alone)


def test_an_interrupted_draw_spoils_no_later_job(curves, alone, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    tape._KEPT.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SimulatedMarket, "_rivals", interrupt)
        curves(LINE)
    assert curves(LINE).equals(alone)
