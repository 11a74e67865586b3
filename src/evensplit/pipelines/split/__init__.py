"""Assigns the rows to subsets, then writes the subsets and reads them back to check them."""
