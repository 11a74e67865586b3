"""Measures, chance, leaks, the audit, the sweep and its advice."""
