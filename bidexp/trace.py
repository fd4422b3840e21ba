"""A row for each auction of the first repeats, to show why a learner won or lost."""

import numpy as np

from bidexp.interfaces import Array, Feedback, Score

#: Rows of one job. This many take about 2 GB.
MOST_ROWS = 10_000_000


class Trace:
    def __init__(self, repeats: int) -> None:
        self.repeats = repeats
        self._blocks: list[dict[str, Array]] = []

    def add(self, batch: range, learner: int, feedback: Feedback, score: Score) -> None:
        """One learner's block, in the repeats of `batch`."""
        bids = feedback.bids
        regret = {"regret": score.totals["regret"]} if "regret" in score.totals else {}
        columns = {
            "repeat": np.array(batch)[:, None],
            "agent": np.array(learner),
            "step": feedback.auctions.step + 1,
            "ad": bids.choice.ad,
            "value": bids.choice.value,
            "estimate": bids.estimate,
            "bid_rate": bids.choice.rate,
            "quote": bids.quote.amount,
            "bid": feedback.placed,
            "won": feedback.won,
            "paid": feedback.paid,
            "converted": feedback.converted,
            **score.hidden,
            **regret,
        }
        traced = slice(self.repeats - batch.start)
        shape = feedback.won.shape
        block = {name: np.broadcast_to(one, shape)[traced] for name, one in columns.items()}
        self._blocks.append({name: column.flatten() for name, column in block.items()})

    def columns(self) -> dict[str, Array]:
        """Sorted by repeat and step."""
        names = self._blocks[0]
        columns = {name: np.concatenate([one[name] for one in self._blocks]) for name in names}
        if not columns["agent"].any():
            del columns["agent"]
        order = np.lexsort((columns["step"], columns["repeat"]))
        return {name: column[order] for name, column in columns.items()}
