"""The public functions and classes: each validates its input, then calls the core."""
