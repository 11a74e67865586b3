from kedro.pipeline import Node, Pipeline

from evensplit.pipelines.audit.nodes import (
    audit_given_split,
    read_given_split,
    write_audit_report,
)
from evensplit.pipelines.report.nodes import require_passed
from evensplit.pipelines.report.pipeline import AUDIT_OUTPUTS


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                read_given_split,
                [
                    "partitions",
                    "subset_files",
                    "params:subset_files",
                    "previous_run",
                    "params:partitions",
                    "params:columns",
                    "params:width_bins",
                    "params:workers",
                ],
                ["given_split", "links", "links_table", "overlap"],
                name="read_given_split",
            ),
            Node(
                audit_given_split,
                ["given_split", "links", "params:audit", "params:workers", "params:invocation"],
                "audit",
                name="audit_given_split",
            ),
            Node(
                write_audit_report,
                [
                    "audit",
                    "given_split",
                    "overlap",
                    "params:columns",
                    "params:audit",
                    "params:run_id",
                    "params:invocation",
                ],
                AUDIT_OUTPUTS,
                name="write_audit_report",
            ),
            Node(require_passed, "summary", None, name="require_passed"),
        ]
    )
