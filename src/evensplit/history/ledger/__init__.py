"""The ledger: the subset of every row and group that any run has seen."""
