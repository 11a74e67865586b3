"""Audits the split, sweeps the ratios, and compares new rows with old."""
