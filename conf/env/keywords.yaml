# Keywords to test with `budget.total`, and then commit to. Give `path`, or else `arms`.
_target_: bidexp.keywords.env.Keywords
path: null  # a table of keyword, clicks, conversions, cost per click and, optionally, value
arms: null  # [{rewards: [0, 1], prior: [3, 2], cost: 1, copies: 1}, ...], with Dirichlet priors
batch: 1.0  # the share of the budget that the advice allots
default_cost: null  # of an untested keyword that has none; null is the others' median
prior_rate: null  # the prior's mean conversion rate; null fits it across keywords
prior_clicks: null  # the number of clicks that the prior weighs as
names: {keyword: null, clicks: null, conversions: null, cost_per_click: null, value: null}
columns: null  # the headings, for a file without any
decimal: null  # "." or ","; null takes the one that fits every cell
encoding: null  # null is Unicode
