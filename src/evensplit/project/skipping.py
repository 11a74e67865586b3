"""Skips evensplit's nodes when nothing is new, since Kedro lets no hook remove a node."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from kedro.io import AbstractDataset
from kedro.pipeline import Node

_SKIPPED = object()


class SkippedDataset(AbstractDataset):
    """Saves nothing. Loads the `published` dataset, or else a marker that skips the node."""

    def __init__(self, published: AbstractDataset | None = None) -> None:
        self._published = published

    def load(self) -> Any:
        return self._published.load() if self._published else _SKIPPED

    def save(self, data: Any) -> None:
        """Do nothing, since the published run already holds this data."""

    def _exists(self) -> bool:
        return True

    def _describe(self) -> dict[str, Any]:
        return {"published": self._published}


def make_skippable(node: Node) -> None:
    """Wrap the node's function so that it does nothing if an input is the skip marker."""
    if not isinstance(node.func, partial):
        skippable = partial(_unless_skipped, node.func, len(node.outputs))
        node.func = update_wrapper(skippable, node.func)


def _unless_skipped(function: Callable[..., Any], n_outputs: int, *inputs: Any) -> Any:
    return [_SKIPPED] * n_outputs if any(it is _SKIPPED for it in inputs) else function(*inputs)
