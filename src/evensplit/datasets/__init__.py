"""The Kedro datasets that the catalog names. All reading and writing goes through them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
