"""The auction loop: any market, any number of learners, all repeats at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from bidexp.interfaces import Env, Feedback, Run, Score
from bidexp.learner import Learner
from bidexp.market.ledger import Ledger, copied, grant, ledger_metrics
from bidexp.tally import Point, Tally, even_marks
from bidexp.warm_start import warm_start

#: Bounds the memory of a block when no component asks for shorter ones.
LONGEST_BLOCK = 4096

#: Hears a learner's number, its feedback on a block, and the market's score of that block.
BlockCallback = Callable[[int, Feedback, Score], None]


@dataclass(frozen=True)
class Seat:
    """A learner in the market, with the books that are kept on it."""

    learner: Learner
    ledger: Ledger
    tally: Tally


class Loop:
    def __init__(self, env: Env, learners: Sequence[Learner], run: Run) -> None:
        """Introduce the learners to the market."""
        self.env = env
        self.clock = 0
        briefs = env.start(run)
        self.steps = briefs[0].steps  # a log may be shorter than the run
        requests = [env.imposed() or learner.budget.allowance() for learner in learners]
        self._block_ends = env.block_ends(self.steps)
        allowances = [
            grant(request, briefs[0], env.optimal_spend) if request else None
            for request in requests
        ]
        env.limit([one if one and one.covers == "spend" else None for one in allowances])

        self.seats = []
        for learner, brief, request, allowance in zip(
            learners, briefs, requests, allowances, strict=True
        ):
            ledger = Ledger(allowance, self.steps, brief.repeats)
            tally = Tally([*ledger_metrics(request), *env.metrics, *learner.metrics])
            self.seats.append(Seat(learner, ledger, tally))
            past = brief.past and copied(brief.past)
            own = replace(copied(brief), allowance=allowance and copied(allowance), past=past)
            learner.start(own)
            if past:
                warm_start(learner, past, brief.rule)

    def play(
        self, marks: int | Sequence[int], callback: BlockCallback | None = None
    ) -> Iterator[list[Point]]:
        """Run the auctions, and yield each learner's figures at these steps, or at so many."""
        for mark in self.marks(marks) if isinstance(marks, int) else marks:
            while self.clock < mark:
                self._play_block(min(mark, self._block_end()), callback)
            yield [seat.tally.read(mark) for seat in self.seats]

    def marks(self, points: int) -> list[int]:
        """Up to so many evenly spaced steps, at which blocks may end."""
        if self._block_ends is None:
            return even_marks(self.steps, points)
        return [self._block_ends[n - 1] for n in even_marks(len(self._block_ends), points)]

    def _block_end(self) -> int:
        """Models are frozen between updates, so everything up to the next one is a block."""
        if self._block_ends is not None:
            return next(end for end in self._block_ends if end > self.clock)
        ends: list[int | None] = [self.clock + LONGEST_BLOCK]
        for seat in self.seats:
            ends.append(seat.learner.next_update(self.clock))
            ends.append(seat.ledger.next_renewal(self.clock))
        return min(end for end in ends if end)

    def _play_block(self, stop: int, callback: BlockCallback | None) -> None:
        offers = self.env.offer(self.clock, stop)
        asked = []
        authorized = []
        for seat, auctions in zip(self.seats, offers, strict=True):
            asked.append(seat.learner.act(copied(auctions)))
            authorized.append(seat.ledger.authorize(auctions, asked[-1]))

        results = self.env.settle(authorized)

        for number, (seat, (settled, score)) in enumerate(zip(self.seats, results, strict=True)):
            cap = authorized[number].cap
            left, budget_score = seat.ledger.book(settled, cap)
            seat.tally.add(score)
            seat.tally.add(budget_score)
            if callback:
                callback(number, replace(settled, bids=authorized[number]), score)

            bids = replace(asked[number], cap=cap)
            auctions = copied(settled.auctions)
            feedback = replace(copied(settled), auctions=auctions, bids=bids, left=left)
            for own_score in seat.learner.scores(feedback, score):
                seat.tally.add(own_score)
            seat.learner.learn(feedback)
        self.clock = stop
