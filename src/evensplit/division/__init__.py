"""Divides a linked table: which rows are pinned, which are set aside, and where the rest go."""
