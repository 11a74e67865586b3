"""Reads the input a partition at a time, into a table of only what the split needs."""
