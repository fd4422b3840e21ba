# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: dm
  - override /exploration: ucb_choice
