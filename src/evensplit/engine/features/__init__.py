"""Balances features and numeric targets, leaving every label count as it is."""
