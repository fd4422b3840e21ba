# @package _global_
defaults:
  - override /allocator: greedy
  - override /bidder: win_rate
  - override /exploration: greedy
