"""Finds partitions, reads them, and writes their rows back as they came."""
