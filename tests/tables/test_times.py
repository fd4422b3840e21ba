"""Timestamps in any spelling give the same days, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from bidexp.interfaces import InputError
from bidexp.tables.auction_log import read_log
from bidexp.tables.columns import Layout
from bidexp.tables.log_rows import Request

STAMPS = pd.Series(
    pd.to_datetime(["2024-03-12 00:00", "2024-03-12 23:30", "2024-03-13 00:10", "2024-03-15 12:00"])
)
DAYS = [0, 0, 1, 3]
SECONDS = (STAMPS - pd.Timestamp(0)).dt.total_seconds().astype(int)


@pytest.fixture
def days(tmp_path):
    def days(times, name="log.csv", order=slice(None), **options):
        rows = pd.DataFrame({"click": 0, "price": range(len(times)), "Timestamp": times})[order]
        path = tmp_path / name
        rows.to_parquet(path) if name.endswith("parquet") else rows.to_csv(path, index=False)
        log = read_log(path, Request(Layout(), (("time", "timestamp"),), **options))
        assert log.price.tolist() == list(range(len(times)))
        return (log.day - log.day[0]).tolist()

    return days


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT%H:%M:%S.%f-08:00",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%Y%m%d%H%M%S000",
        "%Y%m%d%H",
    ],
)
def test_every_spelling_gives_the_same_days_even_newest_first(days, spelling):
    assert days(STAMPS.dt.strftime(spelling), order=slice(None, None, -1)) == DAYS


@pytest.mark.parametrize("times", [SECONDS, SECONDS * 1000, SECONDS / 86400 + 25569, STAMPS])
@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_counts_of_seconds_and_spreadsheet_dates(days, times, name):
    assert days(times, name) == DAYS


def test_a_day_ends_at_midnight_in_the_time_zone(days):
    assert days(SECONDS, timezone="Europe/Berlin") == [0, 1, 1, 3]
    clocks_change = ["2024-10-27T00:30+02:00", "2024-10-27T02:50+02:00", "2024-10-27T02:10+01:00"]
    assert days(clocks_change) == [0, 0, 0]


def test_an_ambiguous_date_is_asked(days):
    dates = ["01/02/2024", "01/03/2024"]
    with pytest.raises(InputError, match=r"row 2, .* may have its day or its month first"):
        days(dates)
    assert days(dates, time_format="%d/%m/%Y") == [0, 29]
    assert days(dates, time_format="%m/%d/%Y") == [0, 1]


@pytest.mark.parametrize("bad", ["", "soon"])
def test_a_bad_time_is_named_by_its_row(days, bad):
    with pytest.raises(InputError, match="row 3, column Timestamp"):
        days(np.array(["2024-03-12", bad, "2024-03-14"]))
