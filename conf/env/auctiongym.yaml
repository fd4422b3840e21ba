# Advertisers who bid against each other (Jeunen, Murphy and Allison, 2023).
_target_: bidexp.env.auctiongym.AuctionGym
rule: first_price  # or second_price
participants: 2  # advertisers drawn for each auction
advertisers: 6  # all of whom use `method`, unless `agents` lists them
agents: null  # [dr, {method: bayes, budget: dual, budget.total: 500}, ...]
ads: 12
context_dim: 5
observed_dim: 4  # the part of the context that learners see
