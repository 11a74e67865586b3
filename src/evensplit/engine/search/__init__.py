"""Searches for how many of each set of interchangeable rows or groups go to each subset."""
