"""Careless components cannot change what is charged or earned, and the contract names them."""

from dataclasses import replace

import numpy as np
import pytest

import bidexp
from bidexp.config.build import assemble
from bidexp.interfaces import Cap, ComponentError, Run
from bidexp.loop import Loop

pytestmark = pytest.mark.usefixtures("undrawn")

HARD = "defaults: [hard, _self_]"
SUBCLASS = "from bidexp.budget.hard import HardBudget\nclass Mine(HardBudget):\n"


def overwrite(record, rng):
    for value in vars(record).values():
        if isinstance(value, np.ndarray) and value.flags.writeable:
            value[...] = rng.random(value.shape) < 0.5 if value.dtype == bool else value * 7


def make_careless(learner, rng):
    """Every hook gets a mistake, drawn afresh at each call."""
    start, observe = learner.bidder.start, learner.allocator.observe
    estimate = learner.allocator.estimate

    def careless_start(brief):
        start(brief)
        overwrite(brief, rng)
        overwrite(brief.allowance, rng)

    def careless_estimate(auctions):
        result = estimate(auctions)
        if result.mean.flags.writeable:
            result.mean[...] *= 3
        return result

    def careless_pace(auctions, decide):
        bids = decide()
        amount = bids.amount * rng.choice([-1, 0, 1, 1, 3, 1e300], bids.amount.shape)
        cap = Cap(np.full(len(amount), rng.choice([np.inf, np.nan, 1e9])), np.zeros(1), 1e9)
        choice = replace(bids.choice, value=bids.choice.value * 2)
        overwrite(auctions, rng)
        return replace(bids, amount=amount, choice=choice, cap=cap, greedy_amount=1e9)

    def careless_observe(feedback):
        observe(feedback)
        for record in (feedback, feedback.bids, feedback.bids.cap, feedback.bids.choice):
            overwrite(record, rng)

    learner.bidder.start, learner.budget.pace = careless_start, careless_pace
    learner.allocator.estimate, learner.allocator.observe = careless_estimate, careless_observe


@pytest.mark.parametrize(
    "market", ["env=unequal", "env=unequal env.agents=3", "env=auctiongym env.advertisers=2"]
)
@pytest.mark.parametrize("seed", range(5))
def test_the_books_hold_whatever_components_do(config, market, seed):
    rng = np.random.default_rng(seed)
    total, episode = rng.uniform(0.5, 30), int(rng.choice([37, 130, 400]))
    line = f"method=oracle bidder=truthful {market} budget=hard budget.total={total}"
    job, honest = (assemble(config(f"{line} budget.episode={episode}")) for _ in "ab")
    run = Run(400, seed, range(3))
    values = [brief.values for brief in honest.env.start(run)]
    for learner in job.learners:
        make_careless(learner, rng)
    paid, earned = np.zeros((2, len(values), 3, 400))

    def record(number, feedback, score):
        step, ad = feedback.auctions.step, feedback.bids.choice.ad
        value = values[number][np.arange(3)[:, None], step % values[number].shape[1], ad]
        paid[number][:, step], earned[number][:, step] = feedback.paid, value * feedback.converted

    *_, points = Loop(job.env, job.learners, run).play(7, record)
    for start in range(0, 400, episode):
        assert (paid[..., start : start + episode].sum(-1) <= total).all()
    assert paid.sum() > total and earned.any()
    for number, point in enumerate(points):
        assert point.figures["spend"] == pytest.approx(paid[number].sum(1))
        assert point.figures["profit"] == pytest.approx((earned - paid)[number].sum(1))


def test_a_budget_that_returns_the_plain_bids_keeps_its_cap_in_any_env(run, own):
    source = SUBCLASS + "    def pace(self, auctions, decide): return decide()"
    folder = own("budget", source, HARD)
    line = "method=oracle budget=mine budget.total=20 steps=2000"
    assert run(line, config_dir=folder).results.spend.between(19, 20).all()


def test_an_env_of_the_users_own_is_held_to_the_cap(run, own):
    examples = bidexp.__path__[0] + "/../examples/mine"
    line = "env=posted_price method=bayes bidder=constant budget=hard budget.total=5 steps=300"
    assert run(line, config_dir=examples).results.spend.between(4.5, 5).all()
    source = """
        from bidexp.env.simulated import SimulatedMarket
        class Mine(SimulatedMarket):
            def settle(self, bids): return super().settle([replace(bids[0], cap=None)])
    """
    folder = own("env", source, "defaults: [thesis, _self_]")
    with pytest.raises(bidexp.JobsFailed, match="charged more than the cap"):
        run("env=mine method=oracle budget=hard budget.total=2 steps=300", config_dir=folder)


def test_doubling_an_ads_value_only_doubles_the_bid(run, own):
    source = """
        class Mine(bidexp.Exploration):
            def choose(self, auctions, estimate):
                choice = super().choose(auctions, estimate)
                return replace(choice, value=2 * choice.value)
    """
    line = "method=oracle exploration=mine steps=2000"
    rows = run(line, config_dir=own("exploration", source)).results
    assert rows.profit.to_numpy() == pytest.approx(rows.conversions - rows.spend)
    assert (rows.profit < rows.optimal_profit).all()


def test_a_budget_is_told_its_money_and_nothing_of_the_optimum(started):
    _, learner = started("method=oracle budget=hard budget.share=0.5 steps=200")
    assert learner.budget.allowance() == bidexp.BudgetRequest(share=0.5)
    assert learner.budget.brief.truth is None and (learner.budget.left > 0).all()


@pytest.mark.parametrize(("name", "bad"), [("amount", np.nan), ("ad", -1), ("ad", 10)])
def test_an_unusable_bid_or_ad_stops_the_job_by_name(started, name, bad):
    loop, learner = started("method=oracle steps=50")

    def pace(auctions, decide):
        bids = decide()
        getattr(bids if name == "amount" else bids.choice, name)[0, 0] = bad
        return bids

    learner.budget.pace = pace
    with pytest.raises(ComponentError, match=r"budget Budget: its (bid is NaN|ad is not)"):
        list(loop.play(1))


BID = "class Mine(bidexp.Bidder):\n    def bid(self, auctions, choice):\n        "
FAIR = "return bidexp.Quote(choice.worth)"
PACE = SUBCLASS + "    def pace(self, auctions, decide):\n        bids = decide()\n        return "


@pytest.mark.parametrize(
    ("group", "source", "message"),
    [
        ("bidder", BID + "return bidexp.Quote(choice.worth * 1e9)", "bidder Mine: its bid is huge"),
        ("bidder", BID + "return bidexp.Quote(-choice.worth)", "Mine: a bid must not be negative"),
        ("bidder", BID + "return bidexp.Quote(choice.worth * np.nan)", "Mine: its bid is NaN"),
        ("bidder", BID + f"auctions.context[:] = 0; {FAIR}", "write to auctions.context"),
        ("bidder", BID + f"auctions.values[:] *= 2; {FAIR}", r"bid\(\) must not write"),
        ("bidder", BID + f"choice.value[:] *= 2; {FAIR}", "bidder Mine: choice.value must stay"),
        (
            "bidder",
            BID + f"{FAIR}\n    def observe(self, feedback): feedback.paid[:] = 0",
            r"observe\(\) must not write to feedback.paid",
        ),
        (
            "bidder",
            BID + "self.seen = getattr(self, 'seen', 0) + len(auctions.step)\n        "
            "count = self.seen - auctions.stop + auctions.step\n        "
            "return bidexp.Quote(choice.worth / (1 + count / 300))",
            "no side effects",
        ),
        (
            "exploration",
            "class Mine(bidexp.Exploration):\n    def choose(self, *given):\n"
            "        choice = super().choose(*given)\n"
            "        return replace(choice, value=2 * choice.value)",
            "exploration Mine: choice.value must stay",
        ),
        (
            "budget",
            PACE + "replace(bids, cap=bidexp.Cap(self.left * 9, self.left * 0 + 1))",
            "budget Mine: it must not raise the cap",
        ),
    ],
)
def test_the_contract_names_each_mistake(own, group, source, message):
    folder = own(group, source, f"{HARD}\ntotal: 20" if group == "budget" else "")
    with pytest.raises(AssertionError, match=message):
        bidexp.check_contract("method=oracle", f"{group}=mine", config_dir=folder)


def test_every_market_offers_its_rule(run, own):
    source = BID.replace(":\n", ":\n    needs = frozenset({'first_price'})\n", 1) + FAIR
    folder = own("bidder", source)
    assert run("method=oracle bidder=mine steps=50", config_dir=folder).results.wins.sum() > 0
    with pytest.raises(bidexp.InputError, match="needs a first-price market"):
        run("env=auctiongym env.rule=second_price method=oracle bidder=mine", config_dir=folder)
