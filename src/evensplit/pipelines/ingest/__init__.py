"""Reduces the input, a partition at a time, to its compact form."""
