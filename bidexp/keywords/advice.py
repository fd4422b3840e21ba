"""The advice on each keyword, and what it is worth."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import betaincinv

from bidexp.interfaces import Array
from bidexp.keywords.account import Account
from bidexp.keywords.keep_pause import Outlook, Plan, chance_of_paying
from bidexp.keywords.trial import realised_gains

#: Rates drawn for one interval, and the fewest and most accounts that they make up.
_DRAWS, _LEAST_ACCOUNTS, _MOST_ACCOUNTS = 4_000_000, 100, 10_000


def keep_or_pause(outlook: Outlook, plan: Plan) -> dict[str, Any]:
    """The columns of the advice, each [keyword], and its figures."""
    account = outlook.account
    profits = account.profits(account.rates)
    tested = plan.clicks > 0
    kept = account.open & ~tested & (plan.needed == 0)
    paused = account.open & ~tested & ~kept
    columns = {
        "action": np.select([tested, kept], ["test", "keep"], "pause").tolist(),
        **next_clicks(account, plan.clicks),
        "keep_if_conversions": np.ma.masked_array(plan.needed, ~tested).tolist(),
        "chance_of_paying": chance_of_paying(account).round(4).tolist(),
        "expected_profit": (outlook.to_come * profits).round(2).tolist(),
    }
    rng = np.random.default_rng(0)

    def saved(rates: Array, profits: Array) -> Array:
        return np.asarray(-profits @ outlook.to_come[paused])

    def gained(rates: Array, drawn: Array) -> Array:
        clicks = plan.clicks[tested]
        stays = rng.binomial(clicks, rates) >= plan.needed[tested]
        return realised_gains(drawn, outlook.to_come[tested], profits[tested] > 0, clicks, stays)

    saving = float(-profits[paused] @ outlook.to_come[paused])
    return {
        "columns": columns,
        "horizon": outlook.horizon,
        "running": account.open.tolist(),
        "gain": plan.promised or 0.0,
        "gain_range": _range(account, tested, gained, rng),
        "saving": saving,
        "saving_range": _range(account, paused, saved, rng),
    }


def next_clicks(account: Account, clicks: Array) -> dict[str, list[Any]]:
    """The columns that every method's advice has."""
    columns = {
        "next_clicks": clicks.tolist(),
        "next_spend": np.round(clicks * account.costs, 10).tolist(),
        "cost_per_click": account.costs.tolist(),
    }
    if account.values is not None:
        columns["value_per_conversion"] = account.values.tolist()
        columns["profit_per_click"] = account.profits(account.rates).tolist()
    return columns


def scant_evidence(account: Account) -> str:
    """What so few clicks do show."""
    clicks = account.clicks.sum()
    conversions = account.conversions.sum()
    low, high = betaincinv(conversions + 0.5, clicks - conversions + 0.5, [0.025, 0.975])
    said = (
        f"With {conversions:.4g} conversions in {clicks:,} clicks, the account's rate may be "
        f"anywhere from {low:.2%} to {high:.2%}"
    )
    if account.values is not None:
        even = account.clicks @ account.costs / max(account.clicks @ account.values, 1e-300)
        said += f", and it breaks even at {min(even, 1):.2%}"
    tracking = " Check that conversions are tracked." * bool(conversions == 0)
    return (
        f"{said}.{tracking} Download a longer period, or say what you expect in env.prior_rate "
        "and env.prior_clicks."
    )


def _range(
    account: Account,
    keywords: Array,
    figure: Callable[[Array, Array], Array],
    rng: np.random.Generator,
) -> list[float]:
    """The 95% interval of a `figure` of these keywords' rates and profits, [draw, keyword].

    The prior is drawn too, since an error in it moves every keyword the same way.
    """
    if not keywords.any():
        return [0.0, 0.0]
    assert account.values is not None
    draws = int(np.clip(_DRAWS // keywords.sum(), _LEAST_ACCOUNTS, _MOST_ACCOUNTS))
    priors = rng.choice(account.prior.plausible, draws, p=account.prior.chances)
    conversions = account.conversions[keywords]
    failures = account.clicks[keywords] - conversions
    figures = []
    for some in np.array_split(priors, 10):
        rates = rng.beta(some[:, :1] + conversions, some[:, 1:] + failures)
        figures.append(figure(rates, account.values[keywords] * rates - account.costs[keywords]))
    return [float(end) for end in np.quantile(np.concatenate(figures), [0.025, 0.975])]
