# @package _global_
defaults:
  - override /allocator: given
  - override /bidder: truthful
  - override /exploration: none
