"""Splits a table that is too long for one process, a partition or a bucket at a time.

`survey.py` decides the columns' roles from a sample, and gathers the few rows that need a look at
several partitions. `placing.py` then places all rows, and records them.
"""
