"""Size limits for input files, far above real use, so that a broken file is rejected quickly."""

MAX_COLUMNS = 100_000
"""A file with more columns is refused. Higher reads wider tables, in more time and memory."""
MAX_ROW_BYTES = 64 << 20
"""A longer row is refused. Higher accepts larger cells, and lets a broken file take more memory."""
MAX_NESTING = 32
"""The most levels of lists and objects in a value. Higher accepts more, with deeper recursion."""
MAX_EXPANSION = 200
"""The highest compression ratio accepted for a file that expands beyond `UNCHECKED_BYTES`.

Higher accepts more repetitive files, and lets a zip bomb take more memory.
"""
UNCHECKED_BYTES = 512 << 20
"""Any compressed file may expand to this size. Raising it acts as raising `MAX_EXPANSION` does."""
