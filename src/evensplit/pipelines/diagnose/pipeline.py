from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.diagnose.nodes import audit_subsets, look_for_drift, try_ratios


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                audit_subsets,
                [
                    "compact_table",
                    "links",
                    "placement",
                    "params:audit",
                    "params:workers",
                    "params:invocation",
                    "params:recorded",
                ],
                "audit",
                name="audit_subsets",
            ),
            Node(
                try_ratios,
                ["compact_table", "links", "placement", "params:sweep", "params:workers"],
                "sweep",
                name="try_ratios",
            ),
            Node(
                look_for_drift,
                ["compact_table", "placement", "params:audit"],
                "drift",
                name="look_for_drift",
            ),
        ]
    )
