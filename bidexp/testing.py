"""The contract that every component keeps, as a check for users' own tests."""

from pathlib import Path

import numpy as np

from bidexp import loop
from bidexp.config.build import AuctionJob, assemble
from bidexp.config.keys import Config
from bidexp.config.single import job_config
from bidexp.interfaces import Array, Feedback, Run
from bidexp.simulate import one_thread

_STEPS = 330


def check_contract(*overrides: str, config_dir: str | Path | None = None) -> None:
    """Run a short job, such as `"bidder=mine"`, and raise `AssertionError` at a broken promise.

    Outputs have the right shape and are finite. Nothing is seen or paid on a loss, no price
    exceeds its bid, and no cap is exceeded. The seed fixes every number, a repeat ignores the
    others, and where blocks are cut makes no difference.
    """
    config = job_config([f"steps={_STEPS}", *overrides], config_dir)
    among = _play(config, repeats=3, points=1)
    promises = {
        "the same seed must give the same numbers: draw from brief.random": (3, 1, 0.0),
        "a repeat must not depend on the other repeats": (1, 1, 1e-3),
        "behaviour must change only in update(), wherever blocks are cut": (3, 47, 1e-3),
    }
    for promise, (repeats, points, tolerance) in promises.items():
        again = _play(config, repeats, points)
        _require(np.allclose(again, among[:repeats], tolerance, tolerance), promise)


def _play(config: Config, repeats: int, points: int) -> Array:
    """Each repeat's spend and wins, [repeat, figure], checking all feedback on the way."""
    job = assemble(config)
    assert isinstance(job, AuctionJob), "the contract is for auction markets"
    run = Run(job.size.horizon, job.size.seed, range(repeats))
    steps = loop.start(job.env, job.learners, run)
    with one_thread():
        *_, last = loop.play(job.env, job.learners, steps, points, _check_feedback)
    return np.array([point.totals[name] for point in last for name in ("spend", "wins")]).T


def _check_feedback(feedback: Feedback) -> None:
    lost, cap = ~feedback.won, feedback.bids.cap
    _require(not feedback.converted[lost].any(), "a lost auction must show no conversion")
    _require(not feedback.paid[lost].any(), "a lost auction must cost nothing")
    _require((feedback.paid <= feedback.placed).all(), "a price must not exceed its bid")
    if cap is not None:
        charged = np.maximum(feedback.paid - cap.free, 0).sum(axis=1)
        _require((charged <= cap.left).all(), "what a budget caps must not exceed it")


def _require(kept: bool | np.bool_, promise: str) -> None:
    if not kept:
        raise AssertionError(promise)
