"""Turns variables into the problem that the search solves."""
