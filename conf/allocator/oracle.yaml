# Knows the true rates.
_target_: bidexp.allocator.known.OracleAllocator
