# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: dm
  - override /exploration: ucb_choice
search:  # what the benchmark tunes
  bidder.interval: 500,1000,2000,5000,10000
  exploration.c_opt: interval(0, 2.5)
  allocator.training.weight_decay: tag(log, interval(1e-4, 0.03))
