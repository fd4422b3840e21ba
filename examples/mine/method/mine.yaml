# The Bayesian learner's choice of ad, with a bidder of your own.
defaults:
  - override /allocator: bayes
  - override /bidder: win_rate_target
  - override /exploration: information
search:  # what the benchmark tunes
  bidder.target: interval(0.05, 0.9)
  bidder.gain: tag(log, interval(0.01, 1))
