# @package _global_
defaults:
  - override /allocator: vw
  - override /bidder: vw
  - override /exploration: vw
search:  # what the benchmark tunes
  allocator.loss: logistic,squared
  allocator.gamma: tag(log, interval(1, 300))
  allocator.lr: tag(log, interval(0.05, 3))
  bidder.gamma: tag(log, interval(30, 3000))
  exploration.c_over: tag(log, interval(0.5, 30))
