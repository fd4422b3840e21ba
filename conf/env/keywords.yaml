# Keywords to test with `budget.total`. Give `path`, or else `arms`.
_target_: bidexp.keywords.env.Keywords
path: null  # a report from Google Ads, Microsoft Advertising or Amazon Ads, or a table of your own
value: null  # the profit on a conversion, where the file has none
margin: null  # the share of the file's revenue that is profit
horizon: 6.0  # how long a decision to keep or pause holds, in lengths of the report's period
arms: null  # [{rewards: [0, 1], prior: [3, 2], cost: 1, copies: 1}, ...], with Dirichlet priors
batch: 1.0  # the share of the budget that the advice allots
default_cost: null  # of an untested keyword that has none; null is the others' median
prior_rate: null  # the prior's mean conversion rate; null fits it across keywords
prior_clicks: null  # the number of clicks that the prior weighs as
names: {keyword: null, clicks: null, conversions: null, cost: null, cost_per_click: null, value: null, revenue: null}
columns: null  # the headings, for a file without any
decimal: null  # "." or ","; null takes the one that fits every cell
encoding: null  # null is Unicode
