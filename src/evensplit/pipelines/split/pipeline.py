from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.split.nodes import (
    USUAL_SUBSETS,
    assign_subsets,
    check_subsets,
    find_and_list_links,
    write_subsets,
)

SUBSETS = [*USUAL_SUBSETS, "other_subsets", "set_aside_rows"]


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                find_and_list_links,
                ["compact_table", "survey", "params:columns", "params:split"],
                ["links", "links_table"],
                name="find_links",
            ),
            Node(
                assign_subsets,
                [
                    "compact_table",
                    "links",
                    "survey",
                    "shelf",
                    "previous_run",
                    "params:split",
                    "params:columns",
                    "params:rerun",
                    "params:workers",
                ],
                ["placement", "ledger", "group_ledger", "remembered"],
                name="assign_subsets",
            ),
            Node(
                write_subsets,
                [
                    "partitions",
                    "fingerprints",
                    "compact_table",
                    "links",
                    "placement",
                    "shelf",
                    "previous_run",
                ],
                [*SUBSETS, "overlap"],
                name="write_subsets",
            ),
            Node(
                check_subsets,
                [*SUBSETS, "compact_table", "placement", "shelf", "previous_run", "params:workers"],
                "label_counts",
                name="check_subsets",
            ),
        ]
    )
