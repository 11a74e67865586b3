from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.report.nodes import publish, write_report

AUDIT_OUTPUTS = [
    "report",
    "summary",
    "labels_table",
    "variables_table",
    "leaks_table",
    "disagreements_table",
    "label_balance_chart",
    "worst_variables_chart",
]


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                write_report,
                [
                    "fingerprints",
                    "placement",
                    "label_counts",
                    "audit",
                    "sweep",
                    "drift",
                    "overlap",
                    "previous_run",
                    "params:run_id",
                    "params:recorded",
                    "params:invocation",
                ],
                [
                    "manifest",
                    "dataset_card",
                    *AUDIT_OUTPUTS,
                    "sweep_summary_table",
                    "sweep_limits_table",
                    "sweep_variables_table",
                    "sweep_splits_table",
                    "sweep_scores_table",
                    "sweep_bars_chart",
                    "sweep_spread_chart",
                    "sweep_heat_map_chart",
                    "drift_table",
                    "set_aside_table",
                ],
                name="write_report",
            ),
            Node(publish, ["manifest", "summary"], "published_run", name="publish"),
        ]
    )
