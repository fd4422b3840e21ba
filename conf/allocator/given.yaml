# Takes a log's predicted rate as it stands.
_target_: bidexp.allocator.known.GivenAllocator
