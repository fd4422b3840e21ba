"""The Gymnasium environments."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import bidexp
from bidexp.gym import AuctionEnv, VectorAuctionEnv

FORMS = "bidexp/Auction-v0", "bidexp/AuctionBox-v0"


def half(count):
    return {"ad": np.zeros(count, int), "bid": np.full((count, 1), 0.5)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("more", ["", "budget=hard budget.total=1 env.delay=3"])
def test_it_passes_gymnasiums_checker(form, more):
    env = gymnasium.make(form, overrides=["steps=20", *more.split()], render_mode=None)
    check_env(env.unwrapped)


@pytest.mark.parametrize(
    "more",
    [
        "",
        "env.delay=20",
        "budget=hard budget.share=0.3",
        "budget=hard budget.total=1 budget.episode=20",
    ],
)
def test_it_plays_the_same_market_as_the_loop(totals, more):
    words = ["steps=50", "env.ads=1", *more.split()]
    envs = VectorAuctionEnv(3, *words)
    single = AuctionEnv(*words, flat=True)
    envs.reset(seed=2)
    single.reset(seed=2)
    profit = 0
    for step in range(50):
        _, reward, _, ended, info = envs.step(half(3))
        alone = single.step(np.zeros(2))[-1]
        profit += reward
        assert ended.all() == (step == 49)
    looped = totals(f"method=oracle bidder=constant bidder.amount=0.5 repeats=3 {' '.join(words)}")
    assert info["total_regret"] == pytest.approx(looped.regret)
    assert profit == pytest.approx(looped.profit)
    assert alone["total_regret"] == pytest.approx(looped.regret[0])


def test_a_late_conversion_pays_when_it_arrives():
    envs = VectorAuctionEnv(50, "steps=100", "env.delay=1e6", "seed=1")
    envs.reset()
    always_wins = {"ad": np.zeros(50, int), "bid": np.full((50, 1), 2.0)}
    rewards = np.array([envs.step(always_wins)[1] for _ in range(100)])
    assert rewards[:-1].mean() == pytest.approx(-2, abs=0.001)
    assert rewards[-1].mean() == pytest.approx(48, abs=3)


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_unseeded_copies_differ_and_listed_seeds_are_each_ones_own(mode):
    envs = gymnasium.make_vec(FORMS[0], 3, vectorization_mode=mode, render_mode=None)
    assert len(np.unique(envs.reset()[0]["features"], axis=0)) == 3
    listed = envs.reset(seed=[7, 4, 7])[0]["features"]
    single = gymnasium.make(FORMS[0])
    assert (listed == [single.reset(seed=seed)[0]["features"] for seed in (7, 4, 7)]).all()


def test_a_reset_mask_restarts_only_its_own():
    envs, undisturbed = (VectorAuctionEnv(3, "steps=4") for _ in "ab")
    first = envs.reset(seed=2)[0]["features"]
    undisturbed.reset(seed=2)
    envs.step(half(3))
    undisturbed.step(half(3))
    mask = np.array([False, True, False])
    after = envs.reset(options={"reset_mask": mask})[0]["features"]
    assert ((after != first).any(axis=(1, 2)) == mask).all()
    assert len(np.unique([*first, *after], axis=0)) == 4
    for _ in range(3):
        seen, _, _, ended, info = envs.step(half(3))
        expected, *_, their_info = undisturbed.step(half(3))
        assert (seen["context"][~mask] == expected["context"][~mask]).all()
        assert (info["total_regret"][~mask] == their_info["total_regret"][~mask]).all()
    assert (ended == ~mask).all()
    _, reward, _, ended, info = envs.step(half(3))
    assert (ended == mask).all() and (info["_regret"] == mask).all() and not reward[~mask].any()


@pytest.mark.parametrize("form", FORMS)
def test_a_pickled_env_goes_on_as_the_original(form):
    env = gymnasium.make(
        form, overrides=["env=nonlinear", "budget=hard", "budget.total=9", "steps=90"]
    )
    env.reset()
    action = env.action_space.sample()
    env.step(action)
    clone = pickle.loads(pickle.dumps(env))
    assert [env.step(action)[1:] for _ in range(5)] == [clone.step(action)[1:] for _ in range(5)]


def test_it_takes_a_market_from_the_users_folder():
    mine = Path(__file__).parent.parent / "examples" / "mine"
    envs = gymnasium.make_vec(FORMS[0], 4, overrides=["env=posted_price"], config_dir=mine)
    envs.reset()
    assert envs.step(half(4))[-1]["won"].all()
    with pytest.raises(bidexp.InputError, match="use budget=hard"):
        AuctionEnv("budget=dual", "budget.total=5")


@pytest.mark.filterwarnings("error::UserWarning:stable_baselines3.common.env_checker")
@pytest.mark.parametrize(
    ("name", "options"), [("PPO", {"n_steps": 64}), ("SAC", {"learning_starts": 110})]
)
def test_stable_baselines_trains_on_the_box_form(name, options):
    import stable_baselines3
    from stable_baselines3.common import env_checker

    env = gymnasium.make(FORMS[1], overrides=["steps=50"])
    env_checker.check_env(env)
    agent = getattr(stable_baselines3, name)("MlpPolicy", env, seed=0, **options)
    observation = env.reset(seed=1)[0]
    before = agent.predict(observation, deterministic=True)[0]
    agent.learn(128)
    assert (agent.predict(observation, deterministic=True)[0] != before).any()
