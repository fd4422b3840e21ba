# Keywords: pauses what has cost `spend` times a conversion's value without converting.
_target_: bidexp.keywords.keep_pause.PauseRule
spend: 2.0
if_costly: false
