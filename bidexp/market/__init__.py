"""What every env shares: the mechanism, the ledger and the fluid bound."""
