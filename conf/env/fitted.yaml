# A simulated market fitted to your log, which may be one of your own bids alone.
_target_: bidexp.env.fitted.FittedMarket
path: null  # CSV, TSV or space-separated, gzipped or not, or a Parquet file or folder
rule: second_price  # or first_price
value: null  # what a conversion pays, in the prices' unit; null is the log's `value`, or else 1
# Your headings, if they differ. false leaves an optional column unread.
names: {click: null, price: null, pctr: null, floor: null, value: null, bid: null, won: null, time: null}
features: []  # numeric columns to learn from
categories: []  # categorical ones
levels: 32  # the most one-hot places of a categorical column
time_format: null  # of the timestamps, as in '%d/%m/%Y %H:%M'; null takes the one that fits
timezone: null  # whose midnight ends a day, as in Europe/Berlin; null is the timestamps' own
columns: null  # the headings, for a file without any
decimal: null  # "." or ","; null takes the one that fits every cell
encoding: null  # null is Unicode
