"""Arrays in, assignment out."""
