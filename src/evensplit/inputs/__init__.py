"""Lists and reads the input's files, and writes each subset's rows in the input's format."""
