"""Finds how many units of each profile go to each subset."""
