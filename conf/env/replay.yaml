# @package _global_
# Your own log: an outcome, and the least bid that would have won, for each auction.
steps: null  # the whole log
env:
  _target_: bidexp.env.replay.Replay
  path: null  # CSV, TSV or space-separated, gzipped or not, or a Parquet file or folder
  rule: second_price  # or first_price
  value: 1.0  # what a conversion pays, in the prices' unit
  ties_win: true
  names: {click: null, price: null, pctr: null, floor: null}  # your headings, if they differ
  features: []  # numeric columns to learn from
  categories: []  # categorical ones
  levels: 32  # the most one-hot places of a categorical column
  train_path: null  # an earlier log, for a bidder that needs training data
  train_share: 0.0  # or this share of the log's own first rows, which are then not scored
  columns: null  # the headings, for a file without any
  decimal: null  # "." or ","; null takes the one that fits every cell
  encoding: null  # null is Unicode
