from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.ingest.nodes import fingerprint_input, merge_digests, reduce_partitions


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                fingerprint_input,
                [
                    "partitions",
                    "previous_run",
                    "params:partitions",
                    "params:reading",
                    "params:workers",
                ],
                "fingerprints",
                name="fingerprint_input",
            ),
            Node(
                reduce_partitions,
                [
                    "partitions",
                    "fingerprints",
                    "previous_run",
                    "previous_digests",
                    "params:columns",
                    "params:rerun",
                ],
                "digests",
                name="reduce_partitions",
            ),
            Node(
                merge_digests,
                [
                    "digests",
                    "partitions",
                    "fingerprints",
                    "previous_run",
                    "params:columns",
                    "params:rerun",
                    "params:width_bins",
                ],
                "compact_table",
                name="merge_digests",
            ),
        ]
    )
