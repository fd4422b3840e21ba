# @package _global_
defaults:
  - override /allocator: ucb
  - override /bidder: ips
  - override /exploration: ucb_choice
