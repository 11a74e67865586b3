"""Exact, stable train/dev/val splits for imbalanced, growing data."""

import lazy_loader

# Names load on first use, so that a caller pays only for the libraries it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
