"""A `RecordDataset` whose Kedro-Viz preview is an excerpt of the run's summary.json."""

import json
from typing import Any

from kedro_datasets._typing import JSONPreview

from evensplit.datasets.records import RecordDataset


class SummarizedRecordDataset(RecordDataset):
    def __init__(self, *, summary: dict[str, Any], **rest: Any) -> None:
        super().__init__(**rest)
        self._summary = summary

    def preview(self) -> JSONPreview:
        return JSONPreview(json.dumps(self._summary))
