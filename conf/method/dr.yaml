# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: dr
  - override /exploration: ucb_choice
