# @package _global_
defaults:
  - override /allocator: oracle
  - override /bidder: shading
  - override /exploration: none
