# @package _global_
defaults:
  - override /allocator: greedy
  - override /bidder: win_rate
  - override /exploration: eps_greedy
search:  # what the benchmark tunes
  exploration.c_alc: tag(log, interval(0.01, 2))
  exploration.c_over: tag(log, interval(0.02, 3))
  exploration.epsilon: tag(log, interval(0.003, 0.3))
  allocator.training.weight_decay: tag(log, interval(1e-4, 0.03))
