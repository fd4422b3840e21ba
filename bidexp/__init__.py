"""Experiments on online ad auctions: which way of exploring loses the least money?"""

import importlib
import pkgutil
from typing import Any

# From a checkout's root, this folder hides an installed copy, which holds `conf` and `launchers`.
__path__ = pkgutil.extend_path(__path__, __name__)

# Hashes the source before any of it is loaded.
importlib.import_module("bidexp.source")

_EXPORTS = {
    "bidexp.api": ("run", "load", "merge", "compare", "Results", "JobsFailed"),
    "bidexp.interfaces": (
        *("Allocator", "Bidder", "Exploration", "Budget", "Env", "InputError"),
        *("Auctions", "Bids", "Brief", "Cap", "Choice", "Estimate", "Feedback", "Quote", "Score"),
        *("Allowance", "BudgetRequest", "Run", "choose", "highest", "pick"),
    ),
    "bidexp.market.mechanism": ("Mechanism", "settle"),
    "bidexp.metrics": ("Metric",),
    "bidexp.testing": ("check_contract",),
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> Any:
    """Imports on demand, so that `--help` and workers do not load what they will not use."""
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'bidexp' has no attribute {name!r}")
