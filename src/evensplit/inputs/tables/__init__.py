"""Table files, in each format."""
