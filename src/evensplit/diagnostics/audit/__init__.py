"""The audit: checks a split for leaks, missing labels and distribution shift."""
