"""Every parameter of a pipeline run."""

from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from evensplit.errors import InputError
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions, Patterns
from evensplit.options.reading import ReadOptions
from evensplit.options.split import SplitOptions
from evensplit.options.sweep import SweepOptions
from evensplit.options.validated import Options
from evensplit.options.workers import WorkerOptions

SECTIONS = ("workers", "load_args", "sweep", "audit", "split", "columns")

Text = Annotated[str, Field(min_length=1), BeforeValidator(str)]
"""YAML reads a folder named 2027 as a number, and a shell's unset variable gives an empty name."""


class Example(Options):
    input: Text
    columns: dict[str, Any]


class RerunOptions(Options):
    """What to do about the published run."""

    fresh: bool = False
    """Start over, so that published rows may change subset."""
    keep_rows: bool = False
    """Accept changed settings, and apply them to new rows only."""
    set_aside_bridges: bool = False
    """Leave out the rows that link groups in different subsets, instead of stopping."""
    allow_removals: bool = False
    """Go on though most of the published rows have left the input."""
    trust_new_rows: bool = False
    """With no key, take it that no new row is an edit of one that vanished."""
    partitions: Patterns = None
    """Names or glob patterns of the partitions to split. None takes all."""


class Parameters(RerunOptions):
    input: Text
    output: Text
    input_credentials: str | None = None
    """The name of an entry in credentials.yml."""
    output_credentials: str | None = None
    subset_files: dict[str, Text] = Field(default_factory=dict)
    """For an audit: each subset's file or folder."""
    load_args: ReadOptions = Field(default_factory=ReadOptions)
    columns: ColumnOptions = Field(default_factory=ColumnOptions)
    split: SplitOptions = Field(default_factory=SplitOptions)
    audit: AuditOptions = Field(default_factory=AuditOptions)
    sweep: SweepOptions = Field(default_factory=SweepOptions)
    workers: WorkerOptions = Field(default_factory=WorkerOptions)
    run_id: Text | None = None
    """Names the run's folder. Tasks that share an id work on one run."""
    keep_runs: PositiveInt | None = None
    """Delete all but this many of the newest runs. None deletes nothing."""
    lock_timeout: NonNegativeFloat = 3600
    """Seconds to wait for another run on the same output folder."""

    @classmethod
    def from_config(cls, config: dict[str, Any], project: Path) -> Self:
        """Validate the parameter files. The example's columns apply to the example alone."""
        values = {name: value for name, value in config.items() if value is not None}
        example = Example.of(**values.pop("example"))
        if "input" not in values:
            values["input"] = (project / example.input).as_posix()
            if not values.get("subset_files") and isinstance(values.get("columns", {}), dict):
                values["columns"] = example.columns | values.get("columns", {})
        return cls.of(**values)

    def recorded(self) -> dict[str, Any]:
        """The parameters that shape a run's results, as its manifest holds them."""
        shaping = {"partitions", "columns", "split", "audit", "sweep", "set_aside_bridges"}
        return self.model_dump(mode="json", include=shaping)

    def reading(self) -> dict[str, Any]:
        """What a partition's compact form depends on, besides the file."""
        settings = self.model_dump(mode="json", include={"columns", "load_args"})
        return settings | {"package_version": version("evensplit")}

    def for_nodes(self) -> dict[str, Any]:
        """Each parameter by name, and the bundles of them that nodes take."""
        rerun = RerunOptions.of(**self.model_dump(include=set(RerunOptions.model_fields)))
        bundles = {"rerun": rerun, "recorded": self.recorded(), "reading": self.reading()}
        bundles["invocation"] = self.model_dump(mode="json", exclude={"run_id"})
        return (
            dict(self) | bundles | {"width_bins": min(self._width_bins(), default=self.sweep.bins)}
        )

    def _width_bins(self) -> set[int]:
        return {scoring.bins for scoring in (self.audit, self.sweep) if scoring.binning == "width"}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.fresh and self.keep_rows:
            raise InputError("fresh starts over and keep_rows does not. Give only one of them.")
        if len(self._width_bins()) > 1:
            raise InputError("Equal-width bins are cut once, so make audit.bins equal sweep.bins.")
        return self


def mistaken_for(name: str) -> str | None:
    """The parameter that a top-level name nearly spells, as `seed` does `split.seed`."""
    models: dict[str, Any] = {it: Parameters.model_fields[it].annotation for it in SECTIONS}
    known = {
        field: f"{section}.{field}"
        for section in SECTIONS
        for field in models[section].model_fields
    } | {field: field for field in Parameters.model_fields}
    return next((known[it] for it in get_close_matches(name.lower(), known, 1, cutoff=0.8)), None)
