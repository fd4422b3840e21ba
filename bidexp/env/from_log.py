"""What the markets that are made from a user's log share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from zoneinfo import ZoneInfo

import numpy as np

from bidexp.interfaces import Array, Env, InputError, Rule
from bidexp.settings import Count, Positive, settings
from bidexp.tables.source import TableSource

if TYPE_CHECKING:
    from bidexp.tables.auction_log import Log

Key = Literal["click", "price", "pctr", "floor", "value", "bid", "won", "time"]


@settings
class FromLog(Env, TableSource):
    rule: Rule
    value: Positive | None
    names: dict[Key, str | Literal[False] | None]
    features: list[str]
    categories: list[str]
    levels: Count
    time_format: str | None = None
    timezone: ZoneInfo | None = None

    def __post_init__(self) -> None:
        if self.path is None:
            raise InputError("env.path: give the auction log")
        if self.log.value is not None:
            self._check_values(self.log, self.log.value)

    @property
    def training_log(self) -> Path | None:
        return None

    @cached_property
    def log(self) -> "Log":
        from bidexp.tables.auction_log import read_log  # loads pandas
        from bidexp.tables.log_rows import Request

        assert self.path is not None
        names = {str(key): name for key, name in self.names.items() if name is not None}
        if self.value is not None:
            names.setdefault("value", False)
        request = Request(
            self.layout,
            tuple(names.items()),
            tuple(self.features),
            tuple(self.categories),
            self.levels,
            self.time_format,
            self.timezone.key if self.timezone else None,
        )
        return read_log(self.path, request, self.training_log)

    @cached_property
    def usual_value(self) -> float:
        if self.value is None and self.log.value is not None:
            return self.log.usual_value
        return self.value or 1.0

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Keys that say nothing are left out, so that worlds stay equal as keys are added."""
        names = {key: settings["names"].get(key) for key in ("click", "price", "pctr", "floor")}
        names |= {key: name for key, name in settings["names"].items() if name is not None}
        unset = [key for key in ("time_format", "timezone") if settings.get(key) is None]
        world = {key: value for key, value in settings.items() if key not in unset}
        value = self.usual_value if self.log.value is None else self.value
        return world | {"names": names, "value": value}

    def facts(self) -> dict[str, Any]:
        notes = []
        known = self.log.price[~np.isnan(self.log.price)]
        prices = known if len(known) or self.log.bid is None else self.log.bid
        if self.usual_value < np.median(prices):
            notes.append(
                f"A conversion is worth {self.usual_value:g}, less than most prices, so profit "
                "says little. Set env.value, or compare conversions."
            )
        return {"notes": notes, "read": [file.description for file in self.log.files]}

    def _check_values(self, log: "Log", value: Array) -> None:
        needed = log.converted if log.value_leaks else np.ones(len(value), bool)
        if (blank := np.isnan(value) & needed).any():
            raise InputError(f"{self.path}, row {log.lines[blank.argmax()]}: its value is blank")
        if not (value > 0).any():
            raise InputError(f"{self.path}: no row has a value above 0; set env.value")
        if log.value_leaks and self.value is None:
            mean = value[log.converted].mean() if log.converted.any() else 1
            raise InputError(
                f"{self.path}: its values are filled in only where a conversion came, so a bidder "
                f"must not see them. Say what it should expect, as in env.value={mean:.4g}, and "
                "name the column in env.names.value to count profit by it"
            )
        if self.value is not None and not log.value_leaks:
            raise InputError("env.value: give either this or env.names.value")
