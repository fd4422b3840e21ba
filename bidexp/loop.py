"""The auction loop: any market, any number of learners, all repeats at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bidexp.interfaces import Env, Feedback, Run
from bidexp.learner import Learner
from bidexp.tally import Point, Tally

#: Bounds the memory of a block when no component asks for shorter ones.
LONGEST_BLOCK = 4096


def start(env: Env, learners: Sequence[Learner], run: Run) -> int:
    """Introduce the learners to the market. Returns the run's length, which a log may cut."""
    briefs = env.start(run)
    steps = briefs[0].steps
    allowances = [learner.budget.allowance(steps, env.optimal_spend) for learner in learners]
    env.limit(allowances)
    for learner, brief, allowance in zip(learners, briefs, allowances, strict=True):
        learner.start(replace(brief, allowance=allowance))
    return steps


def play(
    env: Env,
    learners: Sequence[Learner],
    steps: int,
    points: int,
    witness: Callable[[Feedback], None] | None = None,
) -> Iterator[list[Point]]:
    """Run the auctions, and yield every learner's figures at `points` evenly spaced steps."""
    parts = [part for learner in learners for part in learner.components.values()]
    tallies = [Tally() for _ in learners]
    clock = 0
    for mark in sorted({-(-steps * point // points) for point in range(1, points + 1)}):
        while clock < mark:
            # Models are frozen between updates, so everything up to the next one is a block.
            periods = {part.period for part in parts}
            updates = (clock + period - clock % period for period in periods if period)
            stop = min(mark, clock + LONGEST_BLOCK, *updates)
            offers = env.offer(clock, stop)
            bids = [learner.act(offer) for learner, offer in zip(learners, offers, strict=True)]
            results = env.settle(bids)
            for learner, tally, (feedback, score) in zip(learners, tallies, results, strict=True):
                if witness:
                    witness(feedback)
                tally.add(score)
                tally.add(learner.budget.score(feedback))
                learner.learn(feedback)
            clock = stop
        yield [tally.read(mark) for tally in tallies]
