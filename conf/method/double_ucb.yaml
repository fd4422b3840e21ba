# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: win_rate
  - override /exploration: double_ucb
search:  # what the benchmark tunes
  exploration.c_alc: tag(log, interval(0.01, 2))
  exploration.c_over: tag(log, interval(0.02, 3))
  exploration.c_opt: interval(0, 2.5)
  allocator.training.weight_decay: tag(log, interval(1e-4, 0.03))
