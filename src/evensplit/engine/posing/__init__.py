"""Turns labels, features and groups into the counts and targets that the search works on."""
