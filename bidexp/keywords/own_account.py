"""The user's own account: a report, and the settings that fill its gaps."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from bidexp.interfaces import Array, InputError, Run
from bidexp.keywords import advice
from bidexp.keywords.account import (
    Account,
    Assumed,
    costs_of,
    excess_conversions,
    open_keywords,
    value_kind,
    values_of,
)
from bidexp.keywords.keep_pause import AccountPolicy, Outlook
from bidexp.keywords.prior import Prior, fit_prior
from bidexp.keywords.trial import AccountEnv
from bidexp.settings import Positive, settings
from bidexp.tables.source import TableSource

if TYPE_CHECKING:
    from bidexp.tables.keyword_report import Report

Key = Literal["keyword", "clicks", "conversions", "cost", "cost_per_click", "value", "revenue"]


@settings
class OwnAccount(AccountEnv, TableSource):
    names: dict[Key, str | None]
    default_cost: Positive | None
    prior_rate: Annotated[float, Field(gt=0, lt=1)] | None
    prior_clicks: Positive | None
    value: Positive | None
    margin: Annotated[float, Field(gt=0, le=1)] | None
    horizon: Annotated[float, Field(ge=1)]

    def __post_init__(self) -> None:
        if (self.prior_rate is None) != (self.prior_clicks is None):
            raise InputError("env.prior_rate: give it together with env.prior_clicks")

    @cached_property
    def report(self) -> "Report":
        from bidexp.tables.keyword_report import read_report  # loads pandas

        assert self.path is not None
        names = {str(key): name for key, name in self.names.items() if name}
        return read_report(self.path, names, self.layout)

    @cached_property
    def account(self) -> Account:
        keywords = self.report.keywords
        clicks = keywords["clicks"].to_numpy()
        conversions = np.minimum(keywords["conversions"].to_numpy(), clicks)
        # Counts that had to be capped are no sample of a rate.
        sound = conversions == keywords["conversions"].to_numpy()
        sound |= not clicks[sound].any()
        prior = self._prior(clicks[sound], conversions[sound])
        costs, values, open_ = (assumed.figures for assumed in self._assumed)
        return Account(clicks, conversions, costs, values, open_, prior)

    def check_account(self) -> None:
        if self.path is None:
            raise InputError("env.path: give a keyword report")
        kind = value_kind(self.report.keywords, self.value, self.margin)
        if kind is None:
            raise InputError(
                f"env.value: {self.path} does not say what a conversion is worth; "
                "give the profit on one, as in env.value=50"
            )
        if kind == "revenue":
            raise InputError(
                f"env.margin: {self.path} has revenue, which is not profit; give the share that "
                "is, as in env.margin=0.3, or the profit on one conversion in env.value"
            )
        _ = self.account

    def draw_account(self, seed: int, repeat: int) -> tuple[Outlook, Array]:
        """The account as it is, with rates from its posterior."""
        (rng,) = Run(0, seed, range(repeat, repeat + 1)).streams("rates").generators
        return self._outlook, rng.beta(self.account.hits, self.account.misses)

    def account_facts(self, policy: AccountPolicy, budget: float) -> dict[str, Any]:
        if not policy.advises:
            return self.read_facts()
        decision = advice.keep_or_pause(self._outlook, policy.plan(self._outlook, budget))
        columns = self.read_columns() | decision.pop("columns")
        figures = {"advice": columns, "gain": decision.pop("gain"), "keep_pause": decision}
        return self.read_facts() | figures

    def read_columns(self) -> dict[str, list[Any]]:
        """Each keyword as it was read, and its estimated rate."""
        keywords = self.report.keywords
        shown = keywords.columns.drop(["cost_per_click", "value", "revenue"], errors="ignore")
        read = {name: keywords[name].tolist() for name in shown}
        return read | {"rate": self.account.rates.tolist()}

    def read_facts(self) -> dict[str, Any]:
        """What was read, what was assumed, and what should be doubted."""
        prior = self.account.prior
        source = "given" if self.prior_rate else "fitted across keywords"
        notes = [
            f"The prior, {source}, is a rate of {prior.rate:.3%} that weighs as "
            f"{prior.clicks:.4g} clicks.",
            *(note for assumed in self._assumed for note in assumed.notes),
            *excess_conversions(self.report.keywords),
        ]
        return {
            "read": [self.report.description],
            "notes": notes,
            "mismatch": self.report.mismatch,
            "scant": advice.scant_evidence(self.account) if self.account.scant else None,
            "values_are": value_kind(self.report.keywords, self.value, self.margin),
        }

    @cached_property
    def _outlook(self) -> Outlook:
        return Outlook(self.account, self.horizon)

    @cached_property
    def _assumed(self) -> list[Assumed]:
        keywords = self.report.keywords
        costs = costs_of(keywords, self.default_cost)
        values = values_of(keywords, self.value, self.margin)
        return [costs, values, open_keywords(keywords)]

    def _prior(self, clicks: Array, conversions: Array) -> Prior:
        if self.prior_rate and self.prior_clicks:
            return Prior.given(self.prior_rate, self.prior_clicks)
        if not clicks.any():
            raise InputError(
                f"{self.path} has no clicks to fit a prior to; "
                "set env.prior_rate and env.prior_clicks"
            )
        return fit_prior(clicks, conversions)
