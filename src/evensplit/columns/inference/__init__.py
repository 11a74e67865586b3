"""Decides each column's role (such as label or feature) and kind (such as number or tags)."""
