"""A cap on the cost of exploring alone: what is paid above the bid made without exploration."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from bidexp.budget.hard import HardBudget
from bidexp.interfaces import Allowance, Array, Auctions, Bids, Decide, Feedback, Score
from bidexp.settings import settings


@settings
class ExplorationBudget(HardBudget):
    def offers(self) -> frozenset[str]:
        return frozenset()

    def allowance(self, steps: int, optimal_spend: Callable[[], Array]) -> Allowance | None:
        super().allowance(steps, optimal_spend)
        return None  # spending as a whole is unlimited, and regret is counted so

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        plain = decide(explore=False)
        bids = _where((self.left > 0)[:, None], decide(), plain)
        return self.capped(bids, free=np.maximum(plain.amount, 0))

    def score(self, feedback: Feedback) -> Score:
        assert feedback.bids.cap is not None
        extra = np.maximum(feedback.paid - feedback.bids.cap.free, 0)
        return Score(
            {"exploration_spend": extra, "budget": super().score(feedback).totals["budget"]}
        )


def _where(exploring: Array, first: Any, second: Any) -> Any:
    """Each repeat's rows of one record or the other."""
    if is_dataclass(first) and not isinstance(first, type):
        pairs = ((f.name, getattr(first, f.name), getattr(second, f.name)) for f in fields(first))
        return replace(first, **{name: _where(exploring, a, b) for name, a, b in pairs})
    return np.where(exploring, first, second) if isinstance(first, np.ndarray) else first
