"""The output folder and its runs."""
