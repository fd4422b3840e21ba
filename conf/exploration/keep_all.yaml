# Keywords: keeps everything, with no test.
_target_: bidexp.keywords.keep_pause.KeepAll
