# Spending is unlimited.
_target_: bidexp.interfaces.Budget
