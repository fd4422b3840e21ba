# Bids as usual, capped at what is left. Give `total` or `share`.
_target_: bidexp.budget.hard.HardBudget
total: null  # money for each episode
share: null  # or this share of what the unconstrained optimum would spend
episode: null  # auctions after which the money is renewed, or a log's `day`; null is the whole run
