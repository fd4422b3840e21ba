# Keywords: tests each with the same money, and keeps what is then expected to pay.
_target_: bidexp.keywords.keep_pause.EvenSplit
