"""What is added to ad scores and bids in order to learn."""
