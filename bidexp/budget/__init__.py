"""What may be spent, and how spending is steered."""
