"""The sweep: scores splits at several ratios, and recommends how much to hold out."""
