from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.ingest.nodes import join_partitions, list_partitions, read_partitions


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                list_partitions,
                [
                    "partitions",
                    "previous_run",
                    "params:partitions",
                    "params:reading",
                    "params:workers",
                ],
                "fingerprints",
                name="list_partitions",
            ),
            Node(
                read_partitions,
                [
                    "partitions",
                    "fingerprints",
                    "previous_run",
                    "previous_digests",
                    "params:columns",
                    "params:rerun",
                ],
                "digests",
                name="read_partitions",
            ),
            Node(
                join_partitions,
                [
                    "digests",
                    "shelf",
                    "partitions",
                    "fingerprints",
                    "previous_run",
                    "params:columns",
                    "params:split",
                    "params:rerun",
                    "params:workers",
                    "params:width_bins",
                ],
                ["compact_table", "survey"],
                name="join_partitions",
            ),
        ]
    )
