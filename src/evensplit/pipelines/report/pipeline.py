from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.report.nodes import (
    describe_run,
    publish,
    show_audit,
    show_changes,
    show_sweep,
    write_dataset_card,
    write_report,
)

SHOW_AUDIT = Node(
    show_audit,
    "audit",
    [
        "labels_table",
        "variables_table",
        "leaks_table",
        "label_balance_chart",
        "worst_variables_chart",
    ],
    name="show_audit",
)


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                describe_run,
                [
                    "fingerprints",
                    "placement",
                    "previous_run",
                    "params:run_id",
                    "params:recorded",
                    "audit",
                    "sweep",
                    "drift",
                ],
                "manifest",
                name="describe_run",
            ),
            Node(
                write_report,
                ["audit", "sweep", "drift", "placement", "manifest"],
                ["report", "summary"],
                name="write_report",
            ),
            Node(write_dataset_card, "manifest", "dataset_card", name="write_dataset_card"),
            SHOW_AUDIT,
            Node(
                show_sweep,
                "sweep",
                [
                    "sweep_summary_table",
                    "sweep_variables_table",
                    "sweep_splits_table",
                    "sweep_scores_table",
                    "sweep_bars_chart",
                    "sweep_spread_chart",
                    "sweep_heat_map_chart",
                ],
                name="show_sweep",
            ),
            Node(
                show_changes,
                ["drift", "placement"],
                ["drift_table", "set_aside_table"],
                name="show_changes",
            ),
            Node(
                publish,
                [
                    "manifest",
                    "audit",
                    "summary",
                    "dataset_card",
                    "label_counts",
                    "leaks_table",
                    "sweep_summary_table",
                    "drift_table",
                ],
                "published_run",
                name="publish",
            ),
        ]
    )
