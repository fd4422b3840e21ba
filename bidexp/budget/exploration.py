"""A cap on the cost of exploring alone: what is paid above the bid made without exploration."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, ClassVar

import numpy as np

from bidexp.budget.hard import HardBudget
from bidexp.interfaces import Array, Auctions, Bids, Covers, Decide
from bidexp.settings import settings


@settings
class ExplorationBudget(HardBudget):
    """Spending as a whole is unlimited, and regret is counted so."""

    covers: ClassVar[Covers] = "exploration"

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        bids = decide()
        exploring = self.left[:, None] > 0
        if not exploring.all():
            bids = _where(exploring, bids, decide(explore=False))
        return bids


def _where(exploring: Array, first: Any, second: Any) -> Any:
    """Each repeat's rows of one record or the other."""
    if isinstance(first, np.ndarray):
        return np.where(exploring, first, second)
    if not is_dataclass(first) or isinstance(first, type):
        return first
    names = [field.name for field in fields(first)]
    mixed = {name: _where(exploring, getattr(first, name), getattr(second, name)) for name in names}
    return replace(first, **mixed)
