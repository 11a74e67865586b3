"""What an audit and a sweep found: all that a report or a summary needs, ready to show.

Every DataFrame has string column names, a default index and Parquet-safe columns, and keeps its
columns when it has no rows. A variable is a label, a continuous target or a feature; its name is
unique within a result. Shares run from 0 to 1, and percentages from 0 to 100.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

import pandas as pd

Severity = Literal["failure", "warning", "note"]
Limit = Literal["divergence", "label_examples", "interval_width"]


@dataclass(frozen=True)
class Finding:
    """One thing that the audit reports, with its severity and what to do about it."""

    severity: Severity
    """One failure makes the audit fail."""
    check: str
    """A name from `options.audit.CHECKS`, or that of a note, such as `precision`."""
    message: str
    """A sentence or two that name the first few cases; the tables hold the rest."""
    remedy: str = ""
    """What the user can do about the finding."""
    changes: dict[str, Any] | None = field(default=None, hash=False)
    """The parameter changes for a new split that would fix this. None if no split would."""
    command: str = ""
    """The shell command, or Python call, that makes a new split with those `changes`."""

    def __str__(self) -> str:
        return f"{self.severity}: {self.message} {self.remedy}".rstrip()

    def _repr_html_(self) -> str:
        return escape(str(self)) + (f"<pre>{escape(self.command)}</pre>" if self.command else "")


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """The result of `audit`: the verdict, the findings and the tables behind them.

    Each held-out subset is compared with the reference subset, which is usually train.

    Examples:
        >>> import evensplit, pandas as pd
        >>> table = pd.DataFrame({"label": [0, 1] * 50})
        >>> result = evensplit.audit(table, ["train"] * 80 + ["test"] * 20)
        >>> result.passed, result.sizes["rows"].tolist()
        (True, [80, 20])
    """

    passed: bool
    """True if no finding is a failure."""
    has_leak: bool
    """True if a detected group or copy spans subsets. The audit may pass all the same."""
    headline: str
    """The verdict in words, followed by the first failure or leak, or else by `checked`."""
    checked: str
    """A sentence on what was found clean, as in "No leak in the key or copies of 'text'"."""
    unchecked: str
    """A sentence on the possible leaks that were not checked. Like `checked`, it may be empty."""
    reference: str
    """The subset named train, or else the largest."""
    threshold: float
    """The Jensen-Shannon distance above which a shift matters."""
    findings: tuple[Finding, ...]
    """Failures first, then warnings, then notes."""
    sizes: pd.DataFrame
    """A row per subset.

    subset, rows, groups (equal to rows without groups), share (of all rows),
    fraction (as asked for; the share itself for a split made elsewhere),
    target_low, target_high (in rows, or in groups when fractions count groups), on_target.
    """
    labels: pd.DataFrame
    """A row per label and subset, commonest label first.

    label, subset, count (objects for a count label, else rows), total (over all subsets),
    target_low, target_high, on_target, rows (that have the label),
    recall_low, recall_high (95% interval of a recall of 0.8 measured on those rows),
    reading (that interval in words; empty for the reference subset).
    """
    variables: pd.DataFrame
    """A row per variable and held-out subset, worst first.

    variable, subset, verdict (ok, shifted or too_small), js_distance,
    p_value (of this row alone), adjusted_p_value (corrected for all rows),
    shifted_in (location, spread, shape, frequency or missingness; empty unless shifted),
    above_threshold, role (label, target or feature), kind (flag, count, number, date or category),
    chance_low, chance_median, chance_high (5th, 50th and 95th percentile of js_distance
    over fair random splits),
    kl_divergence, psi, total_variation, cramers_v, ks_statistic, wasserstein, and for each of
    these six `<measure>_chance` (its median over fair random splits),
    statistic (the mean or standard deviation, or the share that is missing, has the label or has
    the `category` that differs most), with its value in_reference and in_subset.
    """
    distributions: pd.DataFrame
    """A row per variable, bin and subset (the reference too), with bins in their natural order.

    variable, bin (its position, from 0), bin_name, subset, rows, share (of the subset's rows).
    """
    histograms: pd.DataFrame
    """A row per subset and bin of equal width, for numbers and dates that have many values.

    variable, subset, low, high (dates in seconds since 1970), share (of the subset's rows; missing
    values and a thin, far tail are in no bin).
    """
    row_unit: str
    """The word for a row in messages, such as "row" or "image"."""
    label_measures: pd.DataFrame
    """A row each for ED, LD, LPD and rLD; no rows without labels. Lower is better.

    measure, value, chance (median over fair random splits; NaN where there is none), meaning.
    """
    joint: pd.DataFrame
    """Can a classifier tell a held-out subset from the reference? A row per held-out subset.

    subset, auc (0.5 or less: it cannot), p_value, rows (sampled), verdict (as in `variables`).
    """
    leaks: pd.DataFrame
    """A row per leak or other faulty value, such as a missing label, with failures first.

    kind (the check's name, such as shared_group or missing_label),
    column (empty for labels and identical rows), value (the key, group, label or category),
    subsets (comma-separated: those that share the value, or those that lack it),
    rows (that have the value), severity (failure or warning),
    copy (where the value names a row: one of its copies in another subset).
    """
    exposure: pd.DataFrame
    """A row per key, group column and kind of copy that was checked: the size of its leaks.

    kind, column (as in `leaks`), held_out_rows, affected_rows (linked to another subset), share,
    and for those linked to the reference, how often a guess is right that takes the labels of:
    linked_right (a linked row), random_right (any row), commonest_right (most rows).
    """
    disagreements: pd.DataFrame
    """A row per copy, in the groups of copies whose labels disagree.

    column, group (numbered from 1 within a column), row (its key or number), subset, labels.
    """
    set_aside: pd.DataFrame
    """A row per column or label that was not scored.

    variable, reason (constant, id, text, empty, nested, time, place or unused).
    """
    notes: tuple[str, ...]
    """A sentence for each shortcut that the audit took, such as sampling the rows."""
    prepositions: Mapping[str, str] = field(default_factory=dict)
    """For each kind in `leaks`, whether its values are `in` or `not in` the listed subsets."""
    pictures: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row per image that the report shows, for a few groups of copies.

    column, group (numbered from 1), groups (in all), group_rows, is_divided (among subsets),
    row (its key or number), subset, jpeg (a thumbnail, in base64).
    """
    timeline: pd.DataFrame = field(default_factory=pd.DataFrame)
    """With `time`, a row per subset and stretch of its period. Otherwise it is empty.

    subset, start, end (dates in UTC, or numbers), rows.
    """
    places: pd.DataFrame = field(default_factory=pd.DataFrame)
    """With `place`, a sample of the rows for a map: subset, latitude, longitude (or y, x)."""

    @property
    def scope(self) -> str:
        """The sentences on which leaks were and were not checked for, unless in the headline."""
        return " ".join(it for it in (self.checked, self.unchecked) if it not in self.headline)

    def __repr__(self) -> str:
        lines = [f"  {self.scope}"] if self.scope else []
        for finding in self.findings:
            lines += [f"  {finding}", *([f"    {finding.command}"] if finding.command else [])]
        return "\n".join([f"Audit: {self.headline}", *lines])

    def _repr_html_(self) -> str:
        lines = [escape(self.scope), *(finding._repr_html_() for finding in self.findings)]
        shown = ["variable", "subset", "verdict", "js_distance", "chance_high", "p_value"]
        return _as_html(self.headline, lines, [self.sizes, self.variables[shown].head(10)])


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Advice:
    """The recommended ratio, and whether the split in use holds out enough."""

    recommended: tuple[float, ...] | None
    """The ratio with most training data that meets the limits on divergence, label examples and
    precision. None if no ratio does.
    """
    binding_limit: Limit | None
    """The limit that rules out a larger training share than the recommended one.

    If no ratio passes, it is the limit that the largest hold-out breaks. None if the largest
    training share passes.
    """
    advice: str
    """The recommendation and its reason, in a few sentences."""
    brief: str = ""
    """The part of the advice that is about the user's current split. Empty if there is none."""
    limits: pd.DataFrame
    """A row per ratio, by rising training share: how it stands against the three limits.

    ratio, train_fraction, held_out_rows and held_out_groups (in the least precise hold-out),
    effective_rows (the independent rows that would measure a score as precisely),
    worst_variable (among labels and targets, if there are any),
    worst_score (its mean over balanced splits; NaN if unscored), divergence_ok,
    rarest_label (among those common enough to affect the advice; empty if none),
    rarest_examples (its held-out examples), label_examples_ok,
    labels_measured, labels_unmeasured (with and without enough held-out examples),
    interval_width (95%, of a score of 0.8), interval_width_ok, ok (all three), in_use.
    """
    unservable_labels: pd.DataFrame
    """A row per label with too few held-out examples at the advised ratio, commonest first.

    label, examples (rows, or groups if there are groups), more_needed (to have enough at `ratio`),
    ratio (the recommended one, or else the one in use, or else the one that holds out most),
    reading (what a recall measured on its held-out examples in this split would be worth).
    """
    in_use: tuple[float, ...] | None = None
    """The ratio of the user's current split, with train first. None if there is no split."""
    is_enough: bool | None = None
    """Whether the current split meets the limits on divergence, label examples and precision.

    None if there is no split.
    """
    fractions: str | None = None
    """The value of `--fractions` that follows the advice: a ratio, or folds.

    None if no value does, or if there is no current split.
    """
    are_folds: bool = False
    """Whether the current split is k folds.

    A ratio then compares the other folds with one: 90/10 is ten folds.
    """


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Advice):
    """The result of `sweep`: how far the subsets diverge at each ratio, and which ratio to use.

    In the tables a ratio is text, such as `80/20` or `80/10/10`, and `method` is random, balanced
    or time. A ratio with more subsets than the data has groups appears only in `limits`.

    Examples:
        >>> import evensplit, pandas as pd
        >>> table = pd.DataFrame({"label": [0, 1] * 1000})
        >>> result = evensplit.sweep(table, ["80/20", "90/10"], trials=5)
        >>> result.recommended, result.limits["held_out_rows"].tolist()
        ((0.8, 0.2), [400, 200])
    """

    lowest_divergence: tuple[float, ...] | None
    """The ratio whose random splits diverge least. None when nothing could be scored."""
    measure: str
    """The name of the measure that the scores are in: js_distance or kl_divergence."""
    threshold: float
    """The divergence under which a score counts as low, in the `percent_low` columns."""
    scores: pd.DataFrame
    """Every score: a row per ratio, method, trial, held-out subset and variable.

    ratio, method, trial, subset, variable (the text columns are categorical), score.
    """
    splits: pd.DataFrame
    """A row per ratio, method and trial. Here and below, a variable's worst hold-out counts.

    ratio, method, trial, percent_low (of variables), mean_score, max_score.
    """
    variables: pd.DataFrame
    """A row per ratio, method and variable.

    ratio, method, variable, role, percent_low (of trials), mean_score, std_score.
    """
    summary: pd.DataFrame
    """A row per ratio and method.

    ratio, method, train_fraction, trials, percent_low, percent_low_std, mean_score,
    mean_score_std (means and standard deviations over `splits`), max_score,
    lowest_divergence, recommended (whether this ratio is that answer).
    """
    notes: tuple[str, ...]
    """A sentence for each shortcut that the sweep took, such as sampling the rows."""

    def __repr__(self) -> str:
        return f"Sweep: {self.advice}"

    def _repr_html_(self) -> str:
        return _as_html(self.advice, list(map(escape, self.notes)), [self.summary, self.limits])


def ratio_name(ratio: tuple[float, ...]) -> str:
    """Format a ratio for display: (0.8, 0.2) gives `80/20`."""
    return "/".join(f"{100 * share:.4g}" for share in ratio)


def _as_html(headline: str, lines: list[str], tables: list[pd.DataFrame]) -> str:
    """Render a result for a notebook. `lines` must be escaped already."""
    items = "".join(f"<li>{line}</li>" for line in lines if line)
    shown = "".join(table.to_html(index=False, float_format="{:.3g}".format) for table in tables)
    return f"<p><strong>{escape(headline)}</strong></p><ul>{items}</ul>{shown}"
