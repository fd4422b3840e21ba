# @package _global_
defaults:
  - override /allocator: given
  - override /bidder: pid
  - override /exploration: none
