# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: win_rate
  - override /exploration: double_ucb
