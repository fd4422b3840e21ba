# @package _global_
defaults:
  - override /allocator: given
  - override /bidder: online_lp
  - override /exploration: none
