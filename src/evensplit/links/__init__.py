"""Finds the rows that must share a subset: groups, blocks, and copies of text or images."""
