"""Three advertisers with different methods bid against each other, one of them on a budget."""

import bidexp

agents = (
    "[bayes, {method: bayes, budget: dual, budget.total: 100}, {method: oracle, bidder: truthful}]"
)
market = bidexp.run("env=auctiongym", f"env.agents={agents}", steps=3000)
print(market.results.groupby(["agent", "method"])[["profit", "spend", "regret"]].mean())
