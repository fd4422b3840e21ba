# @package _global_
defaults:
  - override /allocator: given
  - override /bidder: rlb
  - override /exploration: none
