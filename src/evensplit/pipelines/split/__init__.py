"""Places the rows, and writes and checks the subsets."""
