"""The `evensplit` command, and the project's own versions of two `kedro` commands."""

import lazy_loader

# Kedro looks for `cli` here. `evensplit --help` must not pay for loading it.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"kedro_commands": ["cli"]}
)
