"""Parses cells into numbers, dates, tags and keys, and hashes them."""
