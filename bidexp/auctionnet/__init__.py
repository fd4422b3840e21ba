"""AuctionNet's market (Su et al., 2024): a day's traffic, its 48 seats, and their bidders."""
