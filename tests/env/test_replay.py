import dataclasses

import numpy as np
import pandas as pd
import pytest

import bidexp
from bidexp.analysis.sampling import sample
from bidexp.cli import main
from bidexp.interfaces import InputError


@pytest.mark.parametrize(
    ("bidder", "published"),
    [
        ("method=linear bidder.scale=14205.679654", [14752, 48, 307751]),
        (f"method=linear bidder.scale={10 * 312437 / 1386}", [32208, 71, 203610]),
        ("method=rlb", [39680, 78, 304375]),
        ("method=rlb bidder.mean_rate_only=true", [40395, 80, 306637]),
    ],
)
def test_the_published_rows_of_campaign_2997(totals, shared_data, bidder, published):
    log, training = shared_data("ipinyou-2997-test.txt.gz"), "ipinyou-2997-train-totals.json"
    bidder += f" bidder.totals={shared_data(training)}" * ("rlb" in bidder)
    budget = "budget=hard budget.total=1969 budget.episode=1000"
    result = totals(
        f"env=replay env.path={log} env.columns=[click,price,pctr] {bidder} {budget} repeats=1"
    )
    assert result.loc[0, ["wins", "conversions", "spend"]].tolist() == published
    assert "regret" not in result


@pytest.fixture
def replay(tmp_path):
    def write(content, name="log.csv"):
        (tmp_path / name).write_text(content)
        return f"env=replay env.path={tmp_path / name} repeats=1"

    return write


LOG = "Click,PRICE,pctr,floor\n1,4,0.5,0\n0,5,0.5,0\n1,2,0.5,3\n1,1,0.5,6\n1,9,0.25,0\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [3, 2, 12, 8]),
        ("env.ties_win=false", [2, 2, 7, 13]),
        ("env.rule=first_price", [3, 2, 15, 5]),
        ("budget=hard budget.total=8", [2, 2, 7, 13]),
        ("env.train_share=0.4", [1, 1, 3, 7]),
        ("steps=1", [1, 1, 4, 6]),
    ],
)
def test_rules_floors_and_ties_by_hand(totals, replay, options, expected):
    result = totals(f"{replay(LOG)} method=linear bidder.scale=10 env.value=10 {options}")
    assert result.loc[0, ["wins", "conversions", "spend", "profit"]].tolist() == expected


def test_the_ceiling_buys_the_cheapest_conversions(totals, replay):
    result = totals(f"{replay(LOG)} method=linear env.value=10 budget=hard budget.total=10")
    assert result.loc[0, ["conversions_ceiling", "profit_ceiling"]].tolist() == [2.5, 7 + 6 + 2]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("click,price\n0,1\n", "method=linear", "needs a log with a predicted rate"),
        ("click,cost\n0,1\n", "", "has no column price, only click, cost"),
        ("click,price,pctr\n0,1,0.1\n\n0,1,\n", "", "row 4, column pctr: '' is blank"),
        ("click,price\n0,1\n2,1\n", "", "row 3, column click: '2' is above 1"),
        ("click,price\n0,-1\n", "", "row 2, column price: '-1' is negative"),
        ("0 1\n0 1 0.1\n", "env.columns=[click,price,pctr]", "row 1: it does not have 3 cells"),
        ("0 1 0.1\n", "", "has no header"),
        (LOG, "env.names.pctr=click", "is hidden until an auction is won"),
        (LOG, "env.features=[price]", "is hidden until an auction is won"),
        (LOG, "method=rlb budget=hard budget.total=5", "needs training data"),
        (LOG, "budget=hard budget.share=0.5", "optimal spend is known"),
        (LOG, "method=oracle", "whose truth is known"),
    ],
)
def test_bad_logs_are_refused_by_name_and_row(totals, replay, content, options, message):
    with pytest.raises(InputError, match=message):
        totals(f"{replay(content)} {options}")


def test_lost_auctions_and_later_rows_stay_hidden(started, replay):
    def seen(lost_price, lost_click, later):
        rows = f"1,1,3,a\n{lost_click},{lost_price},4,b\n0,1,{later},a\n"
        line = replay("click,price,x,site\n" + rows, f"{later}.csv") + " env.features=[x]"
        loop, _ = started(f"{line} env.categories=[site] bidder=constant exploration=none")
        feedback = []
        list(loop.play([2], lambda _, seen, score: feedback.append(seen)))
        return dataclasses.asdict(feedback[0])

    np.testing.assert_equal(seen(50, 0, 5), seen(90, 1, 500))


@pytest.mark.parametrize("name", ["m.csv.gz", "m.tsv", "m.parquet"])
def test_a_simulated_log_replays_as_the_market_itself(totals, tmp_path, name):
    assert main(["log", str(tmp_path / name), "steps=2000"]) == 0
    assert main(["log", str(tmp_path / name)]) == 2
    bidder = "repeats=1 bidder=truthful bidder.shading=0.85"
    market = totals(f"method=oracle steps=2000 {bidder}")
    log = totals(
        f"env=replay env.path={tmp_path / name} env.rule=first_price method=linear {bidder}"
    )
    columns = ["wins", "conversions", "spend"]
    pd.testing.assert_frame_equal(log[columns], market[columns], rtol=1e-6)


@pytest.mark.parametrize("method", ["bayes", "double_ucb"])
def test_the_allocator_learns_from_numbers_and_categories(totals, tmp_path, method):
    rng = np.random.default_rng(0)
    site, age = rng.choice(["news", "shop"], 6000), rng.normal(40, 10, 6000)
    rate = 1 / (1 + np.exp(-(3 * (site == "shop") - 1.5 + (age - 40) / 10)))
    log = {"sale": rng.random(6000) < rate, "price": 50, "site": site, "age": age}
    pd.DataFrame(log).to_csv(tmp_path / "log.csv", index=False)
    line = (
        f"env=replay env.path={tmp_path / 'log.csv'} env.names.click=sale env.value=100 repeats=1"
    )
    result = totals(f"{line} method={method} env.features=[age] env.categories=[site]")
    assert result.profit[0] > 0.85 * np.maximum(100 * rate - 50, 0).sum()


def test_the_report_resamples_time_and_states_the_caveats(tmp_path, replay):
    line = replay(LOG + LOG.split("\n", 1)[1] * 50).split()
    words = (
        *line,
        "method=linear",
        "bidder.scale=10,20",
        "env.rule=first_price",
        "hydra/launcher=basic",
    )
    run = bidexp.run(*words, store=tmp_path, tracking=False)
    (blocks,) = sample(run.finished[0], "conversions").sources
    assert len(blocks) == 60 and blocks.mean() == pytest.approx(run.results.conversions[0])
    page = (run.folder / "report.html").read_text()
    assert all(
        text in page for text in ("blocks of time", "counterfactual", "ceiling", "its owner")
    )


def test_bayes_beats_the_best_constant_shading_on_campaign_1458(totals, shared_data):
    """Real prices jump from hour to hour, under a win curve that starts out flat."""
    log = f"env.path={shared_data('ipinyou-1458-test.tsv.gz')} env.columns=[click,price,pctr,hour]"
    line = f"env=replay {log} env.value=94311 env.rule=first_price method=linear"
    constant = totals(f"{line} bidder=truthful bidder.shading=0.016 repeats=1")
    learning = totals(f"{line} bidder=bayes exploration=information env.categories=[hour]")
    assert (learning.surplus > constant.surplus[0]).all()


@pytest.mark.parametrize("word", ["method=bayes", "bidder.hidden=3", "repeats=2", "budget=hard"])
def test_a_log_refuses_keys_that_it_would_ignore(tmp_path, capsys, word):
    assert main(["log", str(tmp_path / "m.csv"), word]) == 2
    assert f"{word.split('=')[0]}: it has no effect here" in capsys.readouterr().err
