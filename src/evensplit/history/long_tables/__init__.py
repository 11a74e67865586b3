"""Splits a table that is too long for one process, a partition or a bucket at a time.

`survey.py` decides the columns' roles from a sample, and gathers the few rows that need a look at
several partitions. `placing.py` then gives every row its subset, and records the result.

The terms used here:

- digest: the Arrow table kept of a partition, with its keys, groups, labels, features and hashes.
- bucket: the rows, from all partitions, whose hashes fall in one range. One task handles it.
- id: a value that links rows, such as a group's name or the hash shared by identical rows.
- unit: rows that go to one subset together, named by a hash. It is free if it has no subset yet.
- tangled unit: one that shares an id with another unit, or that earlier runs tie to several
  subsets.
- central table: the rows that the main process holds, which are the sampled and the tangled ones.
- reserve: the units that the buckets leave to be placed last, to correct the totals.
- prepared partition: one whose `Rows` were stored in this run. The others stay as published.
"""
