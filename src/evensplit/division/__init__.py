"""Assigns rows to subsets: pins some, sets aside those that would leak, and balances the rest."""
