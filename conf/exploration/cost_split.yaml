# Keywords: tests in proportion to past cost, and keeps what is then expected to pay.
_target_: bidexp.keywords.keep_pause.CostSplit
