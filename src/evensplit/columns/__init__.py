"""Turns a table's columns into sparse labels and bin codes, after deciding what each is for.

Terms used throughout: a *partition* is one input file or frame. Its *digest* is the reduced Arrow
table that is kept of it. A column's *identity* is its name without regard to case and spacing, by
which partitions' columns are matched. A column's *pieces* are its arrays from all partitions.
"""
