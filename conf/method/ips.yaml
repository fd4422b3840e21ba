# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: ips
  - override /exploration: ucb_choice
search:  # what the benchmark tunes
  bidder.interval: 500,1000,2000,5000,10000
  bidder.entropy: interval(-0.05, 0.05)
  bidder.training.lr: tag(log, interval(2e-4, 0.02))
  exploration.c_opt: interval(0, 2.5)
