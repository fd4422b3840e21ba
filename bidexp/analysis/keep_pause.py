"""Words and a table for the advice to keep, pause or test each keyword."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from bidexp.analysis.findings import Table
from bidexp.analysis.numbers import counted, listed, quoted

_MOST_ROWS = 200
_PLACES = ("match_type", "campaign", "ad_group")
_ORDER = {"test": 0, "pause": 1, "keep": 2}


def in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Tests by their spend, then what loses most, then the rest."""
    keys = frame.assign(rank=frame["action"].map(_ORDER), saved=-frame["next_spend"])
    order = keys.sort_values(["rank", "saved", "expected_profit"], kind="stable").index
    return frame.loc[order].astype({"keep_if_conversions": "Int64"})


def distinct_names(frame: pd.DataFrame) -> pd.Series:
    """Each keyword's text and, where several share one, what tells them apart."""
    names = frame["keyword"]
    for column in (column for column in (*_PLACES, "row") if column in frame):
        differs = frame.groupby(names)[column].transform("nunique") > 1
        place = ("row " if column == "row" else "") + frame[column].astype("str")
        names = names.mask(differs, names + " (" + place + ")")
    return names


def decision(frame: pd.DataFrame, facts: dict[str, Any]) -> tuple[str, list[str]]:
    """A headline, and the sentences after it."""
    figures = facts["keep_pause"]
    frame = frame.assign(keyword=distinct_names(frame))
    running = _running(frame, facts)
    paused, kept, tested = (running[running["action"] == one] for one in ("pause", "keep", "test"))
    spend = f"{tested['next_spend'].sum():,.2f}"
    clicks = counted(tested["next_clicks"].sum(), "click")
    if facts["scant"]:
        headline = "There is too little evidence to say which keywords pay."
        sentences = [facts["scant"]]
        if len(paused):
            sentences.append(f"Even so, {_names(paused)} would very probably not.")
        if len(tested):
            sentences.append(f"To learn more, spread {spend} evenly: {clicks} on {_names(tested)}.")
        return headline, sentences

    pause = f"Pause {counted(len(paused), 'keyword')} today" if len(paused) else "Pause nothing"
    test = f"test {len(tested):,} for {spend}" if len(tested) else "test none"
    headline = f"{pause}, keep {len(kept):,}, and {test}."
    sentences = []
    if len(paused):
        saving = _money(figures["saving"], figures["saving_range"])
        sentences.append(f"Pausing {_names(paused)} should save {saving}.")
    if len(tested):
        gain = _money(facts["gain"], figures["gain_range"])
        sentences.append(f"The test, {clicks} on {_names(tested)}, should add {gain}.")
    else:
        sentences.append("No test within this budget is expected to pay for itself.")
    if len(paused) or len(tested):
        periods = f"{figures['horizon']:g} periods as long as the report's"
        sentences.append(f"That is profit over the next {periods}, with 95% intervals.")
    return headline, [*sentences, *_worth_restarting(frame.drop(running.index))]


def table(name: str, frame: pd.DataFrame, facts: dict[str, Any]) -> Table:
    running = _running(frame.assign(keyword=distinct_names(frame)), facts)
    places = [column for column in _PLACES if column in frame]
    rows = []
    for keyword in running[:_MOST_ROWS].to_dict("records"):
        row = {column.replace("_", " "): keyword[column] for column in ("keyword", *places)}
        row |= {"action": keyword["action"], "chance it pays": f"{keyword['chance_of_paying']:.0%}"}
        row["profit if kept"] = f"{keyword['expected_profit']:,.0f}"
        if keyword["action"] == "test":
            row["test clicks"] = f"{keyword['next_clicks']:,}"
            row["spend"] = f"{keyword['next_spend']:,.2f}"
            row["conversions to keep it"] = f"{keyword['keep_if_conversions']:,}"
        rows.append(row)
    if len(running) > _MOST_ROWS:
        rows.append({"keyword": f"{len(running) - _MOST_ROWS:,} more in {name}.csv"})
    shown = ("keyword", "action", "chance it pays", "profit if kept", "test clicks", "spend")
    brief = [column for column in shown if column in rows[0]]
    return Table(name, "What to do with each keyword", rows, " ".join(facts["notes"]), brief)


def _running(frame: pd.DataFrame, facts: dict[str, Any]) -> pd.DataFrame:
    return frame[pd.Series(facts["keep_pause"]["running"])[frame.index]]


def _worth_restarting(stopped: pd.DataFrame) -> Iterator[str]:
    hopeful = stopped[(stopped["status"] == "paused") & (stopped["profit_per_click"] > 0)]
    if len(hopeful):
        names = _names(hopeful.sort_values("chance_of_paying", ascending=False))
        yield f"Of those that are paused already, {names} would probably pay if restarted."


def _names(keywords: pd.DataFrame) -> str:
    return listed(list(map(quoted, keywords["keyword"])))


def _money(mean: float, ends: Sequence[float]) -> str:
    decimals = 2 if max(map(abs, ends)) < 100 else 0
    low, high, middle = (f"{round(one, decimals) + 0.0:,.{decimals}f}" for one in (*ends, mean))
    return f"{middle} ({low} to {high})"
