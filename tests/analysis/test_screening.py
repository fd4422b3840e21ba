import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bidexp
from bidexp.analysis.analyse import analyse
from bidexp.analysis.intervals import Sample
from bidexp.analysis.screening import draws_to_separate, screen

pytestmark = pytest.mark.usefixtures("undrawn")


def verdicts(draws):
    """For [repeat, cell], in the cells' own order."""
    order = draws.mean(axis=0).argsort()
    return np.array(screen([Sample.of(draws[:, cell]) for cell in order], 1))[order.argsort()]


def table(draws):
    frame = pd.DataFrame(draws, columns=list("abcdefgh"[: draws.shape[1]]))
    return frame.rename_axis("repeat").reset_index().melt("repeat", None, "method", "regret")


def test_the_interval_is_students_and_two_sources_give_welchs():
    first, second = np.array([3.0, 5, 4, 9, 1]), np.array([2.0, 2.5, 1, 7, 4, 4, 3])
    interval = Sample.of(first).interval()
    expected = stats.ttest_1samp(first, 0).confidence_interval()
    assert (interval.low, interval.high) == pytest.approx(expected)
    low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert Sample(0, [first, second]).half_width() == pytest.approx((high - low) / 2)
    assert not Sample.of(first[:1]).interval().known


@pytest.mark.parametrize(("cells", "repeats"), [(2, 5), (8, 5), (8, 20)])
@pytest.mark.parametrize("noise", ["equal", "unequal", "skewed", "skewed and unequal"])
def test_the_true_best_survives_among_equal_cells(noise, cells, repeats):
    rng = np.random.default_rng(0)
    survived = []
    for _ in range(250):
        size = repeats, cells
        draws = (
            rng.lognormal(0, 0.5, size) - np.exp(0.125)
            if "skewed" in noise
            else rng.normal(size=size)
        )
        scales = np.exp(rng.uniform(-1.1, 1.1, cells)) if "unequal" in noise else 1
        # By symmetry each cell can stand for the true best.
        survived.append(verdicts(draws * scales + 100 * rng.normal(size=(repeats, 1))) != "worse")
    assert np.mean(survived) > 0.94


def test_without_skew_it_is_the_published_procedure():
    rng = np.random.default_rng(1)
    for _ in range(50):
        half = rng.normal(size=(4, 6))
        draws = np.vstack([half, -half]) + rng.uniform(0, 3, 6)
        gaps = draws[:, :, None] - draws[:, None]
        yardstick = stats.t.ppf(1 - 0.05 / 5, 7) * gaps.std(axis=0, ddof=1) / np.sqrt(8)
        kept = (gaps.mean(axis=0) <= yardstick).all(axis=1)
        assert ((verdicts(draws) != "worse") == kept).all()


def test_the_repeats_that_are_advised_do_separate_a_tie():
    rng = np.random.default_rng(2)
    pilot = stats.zscore(rng.normal(size=5), ddof=1) + 0.4
    advised = int(draws_to_separate(Sample.of(np.zeros(5)), Sample.of(pilot), 2))
    runs = [np.column_stack([np.zeros(advised), rng.normal(0.4, 1, advised)]) for _ in range(400)]
    assert 0.7 < np.mean([verdicts(draws)[1] == "worse" for draws in runs]) < 0.9


def test_compare_pairs_any_table_by_repeat():
    rng = np.random.default_rng(3)
    draws = 1000 + 100 * rng.normal(size=(10, 1)) + rng.normal(size=(10, 3)) + [5, 0, 0]
    frame = table(draws).assign(seed=lambda rows: rows["repeat"] + 7).sample(frac=1, random_state=0)
    summary = bidexp.compare(frame).set_index("method")
    assert list(summary) == ["comparison", "metric", "mean", "low", "high", "verdict"]
    assert summary.verdict["a"] == "worse" and set(summary.verdict[["b", "c"]]) == {"best", "tied"}
    expected = stats.ttest_1samp(draws[:, 0], 0).confidence_interval()
    assert summary.loc["a", ["low", "high"]].tolist() == pytest.approx(expected)
    profits = bidexp.compare(frame.rename(columns={"regret": "profit"}), "profit")
    assert profits.iloc[0][["method", "verdict"]].tolist() == ["a", "best"]
    markets = pd.concat(
        [frame.assign(market="x"), frame.assign(market="y", regret=frame.regret / 9)]
    )
    assert bidexp.compare(markets).groupby("comparison").market.unique().tolist() == [["x"], ["y"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="repeat"), "no column repeat"),
        (lambda rows: rows[1:], "a lacks repeat 0"),
        (lambda rows: pd.concat([rows, rows[:1]]), "a has repeat 0 twice"),
        (lambda rows: rows.replace({"regret": {0.0: np.nan}}), "a, repeat"),
    ],
)
def test_compare_refuses_what_it_cannot_pair(change, message):
    with pytest.raises(bidexp.InputError, match=message):
        bidexp.compare(change(table(np.arange(6.0).reshape(3, 2))))


def test_compare_guesses_no_direction():
    frame = table(np.arange(6.0).reshape(3, 2)).rename(columns={"regret": "my regret"})
    with pytest.raises(bidexp.InputError, match="direction"):
        bidexp.compare(frame, "my regret")
    assert bidexp.compare(frame, "my regret", "maximize").method.tolist() == ["b", "a"]


def test_the_file_the_results_and_compare_agree(run):
    results = run("method=shading bidder.factor=0.5,0.8,0.81 env=thesis,crowded steps=300")
    stored = pd.read_csv(results.folder / "summary.csv")
    pd.testing.assert_frame_equal(stored, results.summary, check_dtype=False)
    compared = bidexp.compare(results.results)
    pd.testing.assert_frame_equal(compared[stored.columns], stored, check_dtype=False)
    assert stored.groupby("comparison").env.unique().tolist() == [["thesis"], ["crowded"]]


def test_one_repeat_says_nothing(run):
    results = run("method=shading bidder.factor=0.1,0.8 steps=300 repeats=1")
    assert (results.summary.verdict == "").all() and results.summary.low.isna().all()
    findings = analyse(results)
    assert "Nothing can be said" in findings.conclusions[0].headline and not findings.winners
    assert findings.next_steps[0].command.endswith("repeats=20")


def test_a_tie_says_how_many_repeats_would_settle_it(run):
    results = run("method=shading bidder.factor=0.845,0.87 steps=300")
    assert results.summary.verdict.tolist() == ["best", "tied"]
    assert "repeats would separate the two" in analyse(results).conclusions[0].text


@pytest.mark.parametrize(("factors", "loses"), [("1.2,1.5", True), ("0.8,1.5", False)])
def test_it_says_when_the_best_earns_less_than_never_bidding(run, factors, loses):
    (conclusion,) = analyse(run(f"method=shading bidder.factor={factors} steps=300")).conclusions
    assert ("earns less than never bidding" in conclusion.text) == loses == conclusion.alarm
