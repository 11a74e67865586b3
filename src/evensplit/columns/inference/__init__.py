"""Decides each column's role and kind."""
