# @package _global_
# Your own log: an outcome, and the least bid that would have won, for each auction.
steps: null  # the whole log
env:
  _target_: bidexp.env.replay.Replay
  path: null  # CSV, TSV or space-separated, gzipped or not, or a Parquet file or folder
  rule: second_price  # or first_price
  value: null  # what a conversion pays, in the prices' unit; null is the log's `value`, or else 1
  ties_win: true
  # Your headings, if they differ. false leaves an optional column unread.
  names: {click: null, price: null, pctr: null, floor: null, value: null, bid: null, won: null, time: null}
  features: []  # numeric columns to learn from
  categories: []  # categorical ones
  levels: 32  # the most one-hot places of a categorical column
  train_path: null  # an earlier log, which learners start from
  train_share: 0.0  # or this share of the log's own first rows, which are then not scored
  time_format: null  # of the timestamps, as in '%d/%m/%Y %H:%M'; null takes the one that fits
  timezone: null  # whose midnight ends a day, as in Europe/Berlin; null is the timestamps' own
  columns: null  # the headings, for a file without any
  decimal: null  # "." or ","; null takes the one that fits every cell
  encoding: null  # null is Unicode
