# @package _global_
# Where does a method stand, and where does it fail? Tunes and scores each on fifteen markets.
defaults:
  - override /method: bayes
steps: 30000
repeats: 10
seed: 5005  # tuning takes the next two seeds
hydra:
  sweeper:
    n_trials: 16  # in each market, for a method that declares a `search`; 0 tunes nothing
    suite:
      version: 1  # any change to a market needs a new one
      trial_repeats: 2
      finalist_repeats: 4
      markets:
        basic: {tests: first price at even odds, overrides: {env: thesis}}
        many_ads: {tests: 40 ads, overrides: {env: thesis, env.ads: 40}}
        wide:
          tests: twice the dimensions
          overrides: {env: thesis, env.context_dim: 10, env.feature_dim: 10}
        currency: {tests: money × 1000, overrides: {env: thesis, env.value: 1000.0}}
        rare: {tests: 1% convert, overrides: {env: rare}}
        display: {tests: 0.04% convert, overrides: {env: display}}
        nonlinear: {tests: a nonlinear truth, overrides: {env: nonlinear}}
        unequal: {tests: ads of unequal value, overrides: {env: unequal}}
        crowded: {tests: eight rivals, overrides: {env: crowded}}
        heavy_tailed: {tests: heavy-tailed prices, overrides: {env: heavy_tailed}}
        shifting: {tests: rivals who change, overrides: {env: shifting}}
        drift: {tests: rates that move, overrides: {env: thesis, env.drift: 0.3}}
        delay: {tests: late conversions, overrides: {env: thesis, env.delay: 1000.0}}
        second_price: {tests: second price, overrides: {env: thesis, env.rule: second_price}}
        budget: {tests: a tight budget, overrides: {env: thesis, budget.share: 0.25}}
