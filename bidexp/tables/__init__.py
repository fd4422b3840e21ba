"""Users' files, from bytes to typed columns."""
