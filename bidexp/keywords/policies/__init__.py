"""Which arm to test next, and which to commit to."""
