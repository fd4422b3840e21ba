# @package _global_
defaults:
  - override /allocator: oracle
  - override /bidder: oracle
  - override /exploration: none
