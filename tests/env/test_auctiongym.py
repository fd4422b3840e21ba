import pytest

import bidexp


def test_revenue_and_welfare_match_auctiongyms(totals):
    line = "env=auctiongym seed=0 env.rule=second_price method=oracle steps=200000 repeats=1"
    result = totals(line)
    # Both sides are samples: the standard errors of the differences are 0.0007 and 0.002.
    assert result.spend.sum() / 200_000 == pytest.approx(0.4124, abs=0.002)
    assert result.welfare.sum() / 200_000 == pytest.approx(0.717, abs=0.006)
    assert result.wins.sum() == 200_000
    assert result.regret.abs().max() < 1e-6  # truthful bids are best responses here


def test_under_first_price_learners_shade_and_revenue_falls(curves):
    line = "env=auctiongym env.advertisers=3 allocator=oracle exploration=none repeats=2 points=15"

    def revenue(bidder):
        total = curves(f"{line} bidder={bidder}").groupby("step").spend.sum()
        return total[2000] / 2000, (total[30000] - total[20000]) / 10000

    (_, truthful), (early, late) = revenue("truthful"), revenue("dr")
    assert late < 0.7 * early and late < 0.9 * truthful


def test_learners_see_only_part_of_the_context_and_their_own_auctions(started):
    loop, *learners = started("env=auctiongym method=bayes repeats=2")
    offers = loop.env.offer(0, 300)
    assert len(learners) == 6 and {offer.context.shape[-1] for offer in offers} == {5}
    assert sorted(step for offer in offers for step in offer.step) == sorted([*range(300)] * 2)


def test_each_advertiser_has_its_own_method_and_budget(tmp_path):
    agents = "env.agents=[greedy,{method:bayes,budget:hard,budget.total:9},dr]"
    run = bidexp.run("env=auctiongym", agents, steps=400, repeats=2, store=tmp_path, tracking=False)
    rows = run.results.set_index(["agent", "repeat"])
    assert rows.method.groupby("agent").first().tolist() == ["greedy", "bayes", "dr"]
    assert (rows.spend[1] <= 9).all() and (rows.spend[2] > 9).all() and rows.budget[0].isna().all()
    assert (rows.welfare - rows.spend).to_numpy() == pytest.approx(rows.profit)
    assert "best response" in (run.folder / "report.html").read_text()
