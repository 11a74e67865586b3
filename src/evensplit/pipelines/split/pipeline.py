from kedro.pipeline import Node, Pipeline

from evensplit.links.finding import find_links
from evensplit.pipelines.split.nodes import (
    USUAL_SUBSETS,
    assign_subsets,
    check_subsets,
    write_subsets,
)

SUBSETS = [*USUAL_SUBSETS, "other_subsets"]


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                find_links,
                ["compact_table", "params:columns", "params:split"],
                "links",
                name="find_links",
            ),
            Node(
                assign_subsets,
                [
                    "compact_table",
                    "links",
                    "previous_run",
                    "params:split",
                    "params:columns",
                    "params:rerun",
                ],
                ["placement", "ledger", "group_ledger"],
                name="assign_subsets",
            ),
            Node(
                write_subsets,
                ["partitions", "fingerprints", "placement"],
                SUBSETS,
                name="write_subsets",
            ),
            Node(
                check_subsets,
                [*SUBSETS, "compact_table", "placement", "params:workers"],
                "label_counts",
                name="check_subsets",
            ),
        ]
    )
