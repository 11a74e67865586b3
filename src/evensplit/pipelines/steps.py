"""Gives each node a one-sentence description in Kedro-Viz."""

import inspect
import warnings
from functools import partial

from kedro.pipeline import Node, Pipeline
from kedro.pipeline.preview_contract import TextPreview


def described(pipeline: Pipeline) -> Pipeline:
    """The same nodes, each with its function's docstring as its preview."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*'preview_fn' feature is experimental")
        return Pipeline(map(_described, pipeline.nodes))


def _described(node: Node) -> Node:
    outputs = node.outputs[0] if len(node.outputs) == 1 else node.outputs or None
    sentence = partial(TextPreview, content=inspect.getdoc(node.func) or "")
    name = node.name.rpartition(".")[2]
    return Node(
        node.func, node.inputs, outputs, name=name, namespace=node.namespace, preview_fn=sentence
    )
