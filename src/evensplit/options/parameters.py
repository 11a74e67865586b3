"""Every parameter of a pipeline run."""

from dataclasses import replace
from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from evensplit.errors import InputError
from evensplit.options.audit import AuditOptions
from evensplit.options.columns import ColumnOptions, Patterns
from evensplit.options.marks import Flag, flags_of
from evensplit.options.reading import ReadOptions
from evensplit.options.split import SplitOptions
from evensplit.options.sweep import SweepOptions
from evensplit.options.validated import Options
from evensplit.options.workers import WorkerOptions

SECTIONS = ("workers", "load_args", "sweep", "audit", "split", "columns")

Text = Annotated[str, Field(min_length=1), BeforeValidator(str)]
"""A non-empty string. Numbers are converted, since YAML reads a folder named 2027 as one."""


class Example(Options):
    input: Text
    columns: dict[str, Any]


class RerunOptions(Options):
    """The options that say how a rerun treats the split that is already published."""

    fresh: Annotated[bool, Flag("Start over, though published rows may then move.", only="run")] = (
        False
    )
    keep_rows: Annotated[bool, Flag("Apply changed settings to new rows only.", only="run")] = False
    set_aside_bridges: Annotated[
        bool, Flag("Leave out new rows that link groups in different subsets.", only="run")
    ] = False
    allow_removals: Annotated[
        bool, Flag("Go on though most published rows are gone.", only="run")
    ] = False
    trust_new_rows: Annotated[
        bool, Flag("With no key: no new row is an edit of a deleted one.", only="run")
    ] = False
    partitions: Annotated[Patterns, Flag("Take only these files of INPUT.", "NAMES")] = None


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
    """The name of the run's folder. Tasks that share an id work on one run."""
    keep_runs: Annotated[
        PositiveInt | None, Flag("Delete all but the newest N runs.", "N", "int", only="run")
    ] = None
    lock_timeout: NonNegativeFloat = 3600
    """Seconds to wait for another run on the same output folder."""

    @classmethod
    def from_config(cls, config: dict[str, Any], project: Path) -> Self:
        """Build validated `Parameters` from `config`, the contents of Kedro's parameter files.

        With no `input`, use the example data under the `project` folder, and its column options.
        """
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
        """The parameters that affect how a partition is read, and evensplit's version.

        A partition's cache is stale if any of them changes.
        """
        settings = self.model_dump(mode="json", include={"columns", "load_args"})
        return settings | {"package_version": version("evensplit")}

    def for_nodes(self) -> dict[str, Any]:
        """Return the parameters as a dict for Kedro nodes: every field, plus derived entries.

        Those are `rerun` (the `RerunOptions`), `recorded` (the parameters that shape the results),
        `reading` (those that affect how files are read), `invocation` (all but `run_id`, as JSON
        values) and `width_bins` (the number of equal-width bins).
        """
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


def command_flags(command: str) -> dict[str, Flag]:
    """The command-line options of `run` or `audit`, by their parameters' dotted names."""
    sections = [it for it in reversed(SECTIONS) if command == "run" or it != "split"]
    flags = {f"{it}.{name}": flag for it in sections for name, flag in flags_of(_model(it)).items()}
    return {
        name: replace(flag, name=flag.name or f"--{name.rpartition('.')[2].replace('_', '-')}")
        for name, flag in (flags | flags_of(Parameters)).items()
        if flag.only in (None, command)
    }


def _model(section: str) -> Any:
    return Parameters.model_fields[section].annotation


def mistaken_for(name: str) -> str | None:
    """The parameter that a misplaced or misspelt name may mean, such as `split.seed` for `seed`."""
    known = {
        field: f"{section}.{field}"
        for section in SECTIONS
        for field in _model(section).model_fields
    } | {field: field for field in Parameters.model_fields}
    return next((known[it] for it in get_close_matches(name.lower(), known, 1, cutoff=0.8)), None)
