"""From cells to values: numbers, dates, tags, keys and hashes."""
