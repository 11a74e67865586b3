"""Bins, measures and tests that the audit and the sweep share."""
