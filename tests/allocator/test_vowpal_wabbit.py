import numpy as np
import pytest
import vowpalwabbit

import bidexp
from bidexp.models.square_cb import SquareCb, drawn, namespace


def test_reusing_parsed_actions_gives_what_plain_text_gives():
    rng = np.random.default_rng(0)
    ours = SquareCb(gamma=10, lr=0.5, power_t=0.5)
    plain = vowpalwabbit.Workspace("--cb_explore_adf --squarecb --gamma_scale 10 -q ca --quiet")
    actions = namespace("a", rng.normal(size=(4, 3)))
    for context in namespace("c", rng.normal(size=(200, 2))):
        expected = plain.predict([f"shared {context}", *actions])
        assert ours.chances(context, actions) == pytest.approx(expected)
        assert np.argmin(ours.costs(actions)) == np.argmax(expected) or len(set(expected)) == 1
        played, cost = rng.choice(actions), round(rng.normal(), 3)
        plain.learn([f"shared {context}", f"0:{cost}:1 {played}"])
        ours.note(context, played, cost)
        ours.learn()


def test_actions_are_drawn_with_their_chances():
    chances = np.array([0.2, 0.0, 0.5, 0.3])
    uniform = (np.arange(1000) + 0.5) / 1000
    assert np.bincount(drawn(np.tile(chances, (1000, 1)), uniform)).tolist() == [200, 0, 500, 300]


@pytest.mark.parametrize("loss", ["logistic", "squared allocator.lr=0.2"])
def test_it_learns_rates_and_bids(curves, loss):
    mean = (
        curves(f"method=vw allocator.loss={loss} steps=6000 repeats=2 points=3")
        .groupby("step")
        .mean()
    )
    first, _, last = np.diff(mean.regret, prepend=0)
    assert last < 0.7 * first and mean.best_ad_rate.iloc[-1] > 0.3


def test_without_the_extra_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr("bidexp.models.square_cb.find_spec", lambda name: None)
    with pytest.raises(bidexp.InputError, match=r"bidexp\[vowpalwabbit\]"):
        run("method=vw")
