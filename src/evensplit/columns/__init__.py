"""The roles and kinds of a table's columns, turned into sparse labels and bin codes."""
