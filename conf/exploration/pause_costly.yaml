# Keywords: once it has cost `spend` times a conversion's value, pauses what has not paid.
_target_: bidexp.keywords.keep_pause.PauseRule
spend: 2.0
if_costly: true
