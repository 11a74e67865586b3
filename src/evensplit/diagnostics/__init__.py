"""The audit, which checks a split for leaks and shifts, and the sweep, which recommends a ratio.

Terms used throughout: a *variable* is a label, a continuous target or a feature. The *reference* is
the subset that the others are compared with, usually train. A *unit* is a group of rows that stay
together, or else a single row. A *fair* split assigns units to subsets at random.
"""
