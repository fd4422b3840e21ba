# @package _global_
defaults:
  - override /allocator: given
  - override /bidder: linear
  - override /exploration: none
