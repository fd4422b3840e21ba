# Keywords: tests where information is worth most, and keeps every keyword that pays.
_target_: bidexp.keywords.keep_pause.KeepPause
