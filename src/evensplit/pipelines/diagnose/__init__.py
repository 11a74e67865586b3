"""Audits the split, tries other split ratios, and compares new rows with old."""
