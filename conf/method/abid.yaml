# @package _global_
defaults:
  - override /allocator: given
  - override /bidder: abid
  - override /exploration: none
