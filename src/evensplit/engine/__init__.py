"""The splitting algorithm: assigns rows to subsets, given arrays of labels, features and groups.

Terms used throughout: a *unit* is a row, or a group of rows that must stay together. A *profile* is
a set of units that add the same to every count, and so are interchangeable. A *stratum* is a count
to balance, such as the number of rows or a label's total. The *hard* strata (size, labels and
numeric targets) make up the cost, and the *soft* ones only break ties. A *cell* is one stratum in
one subset.
"""
