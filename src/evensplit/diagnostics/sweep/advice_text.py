"""Writes the advice: whether this split is enough, what to do, and which labels are too rare."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from evensplit.diagnostics.results import Limit, ratio_name
from evensplit.diagnostics.stats.precision import TYPICAL_SCORE, points
from evensplit.diagnostics.sweep.in_use import SplitInUse, fold_fractions
from evensplit.diagnostics.sweep.ratio_limits import Supply
from evensplit.diagnostics.sweep.trials import Ratio
from evensplit.errors import counted, quoted
from evensplit.options.sweep import SweepOptions

Row = Mapping[str, Any]
"""A row of `Sweep.limits`."""

_FOLDS = 5
"""The number of folds to recommend when no hold-out is large enough.

More trains on more rows, and needs more fits.
"""


def broken_limits(row: Row) -> list[Limit]:
    return [limit for limit in get_args(Limit) if not row[f"{limit}_ok"]]


@dataclass(frozen=True)
class Wording:
    supply: Supply
    in_use: SplitInUse | None
    options: SweepOptions

    def advice(
        self, own: Row | None, best: Ratio | None, rows: Mapping[Ratio, Row], refused: Row | None
    ) -> str:
        if self.in_use and own and self.in_use.are_folds:
            sentences = [*self._on_folds(self.in_use, own, best), *self._on_labels([own])]
        else:
            shown = [row for row in (own, rows[best] if best else None) if row]
            sentences = [
                *([self._on_this_split(own)] if own else []),
                *self._on_ratios(own, best, refused),
                *self._on_labels(shown or [refused or {}]),
            ]
        return " ".join(sentences)

    def brief(self, own: Row, best: Ratio | None) -> str:
        """Say briefly whether the current split holds out enough, and if not, what to do.

        `own` is that split's row of `Sweep.limits`, and `best` is the recommended ratio, if any.
        """
        if self.in_use and self.in_use.are_folds:
            verdict = next(self._on_folds(self.in_use, own, best))
        else:
            verdict = self._on_this_split(own)
        if own["ok"]:
            step = ""
        elif not self.fractions(best):
            step = "Gather more data."
        else:
            step = "Change the fractions." if best else "Use k folds, which test on every row."
        return " ".join([verdict, *self._on_labels([own]), step]).rstrip()

    def _option(self, best: Ratio | None) -> str:
        """The recommended `--fractions` option as text, plus `--fresh` if a split exists."""
        is_made = self.in_use is not None and self.in_use.assignment is not None
        return f"--fractions {self.fractions(best)}{' --fresh' * is_made}"

    def fractions(self, best: Ratio | None) -> str | None:
        """The `--fractions` value to recommend: the ratio `best`, or else k folds if they would do.

        None if there is neither, or if the user has no split, made or planned.
        """
        if self.in_use is None:
            return None
        if best:
            return self.in_use.fractions(best)
        is_advised = self._would_folds_do and not self.in_use.are_folds
        return fold_fractions(_FOLDS) if is_advised else None

    @property
    def _would_folds_do(self) -> bool:
        supply = self.supply
        if supply.after_cuts:
            return False
        return supply.n_units >= _FOLDS and supply.width_on(1) <= self.options.max_interval_width

    def _on_this_split(self, own: Row) -> str:
        rows = f"on a hold-out of {counted(own['held_out_rows'], 'row')}"
        if own["held_out_groups"] < own["held_out_rows"]:
            rows += f" in {counted(own['held_out_groups'], 'group')}"
        if own["ok"]:
            return f"This split is enough: {rows}, {self._interval(own['interval_width'])}."
        reasons = [self._reason(limit, own) for limit in broken_limits(own)]
        if not own["interval_width_ok"]:
            reasons = [f"{rows}, {reasons[-1]}", *reasons[:-1]]
        return f"This split is too small: {'; and '.join(reasons)}."

    def _on_ratios(self, own: Row | None, best: Ratio | None, refused: Row | None) -> Iterator[str]:
        if best is None:
            assert refused is not None
            yield f"No ratio will do. Even at {refused['ratio']}, {self._reasons(refused)}."
            yield self._instead()
            return
        if own is None:
            yield f"Use {ratio_name(best)}: {100 * min(best[1:]):.4g}% is enough for each hold-out."
        elif not own["ok"]:
            is_short = bool(best[0] >= own["train_fraction"])  # Its fractions ask for enough.
            yield f"Use {self._option(best)}{', or add rows' * is_short}."
        elif own["ratio"] != ratio_name(best):
            yield f"To train on more, use {self._option(best)}."
        if refused is None:
            yield "The largest training share tried meets every limit."
        elif own is None or refused["ratio"] != own["ratio"]:
            yield f"At {refused['ratio']}, {self._reasons(refused)}."

    def _instead(self) -> str:
        if self.supply.after_cuts:
            return "Gather more data, or pool the scores of several cuts in turn."
        if not self._would_folds_do:
            pooled = self._interval(self.supply.width_on(1))
            return f"Gather more data. Until then k folds do best: over all rows, {pooled}."
        how = f": {self._option(None)}" if self.in_use else ", or gather more data"
        return f"Use k folds, which test on every row{how}."

    def _on_folds(self, in_use: SplitInUse, own: Row, best: Ratio | None) -> Iterator[str]:
        count, supply = len(in_use.plan.shares), self.supply
        pooled = f"on all {supply.hold_outs.groups.n_rows:,} rows together"
        if not own["interval_width_ok"]:
            reason = self._reason("interval_width", own)
            yield f"These {count} folds are too small: {pooled}, {reason}."
            yield "No other number of folds tests more, so gather more data."
            return
        precision = f"{pooled}, {self._interval(own['interval_width'])}"
        if own["divergence_ok"]:
            yield f"These {count} folds are enough: {precision}."
        else:
            reason = self._reason("divergence", own)
            yield f"These {count} folds differ: in a single fold, {reason}; {precision}."
        if (width := supply.width_on(1 / count)) > self.options.max_interval_width:
            yield f"On one fold alone it is {points(width)}, so pool their predictions."
        if best and not own["divergence_ok"]:
            yield f"For folds that are more alike, use {self._option(best)}."

    def _on_labels(self, rows: list[Row]) -> Iterator[str]:
        """Yield a sentence on how many labels have too few held-out examples to be measured.

        It covers the ratios of `rows`, from `Sweep.limits`. Yields nothing if they measure every
        label.
        """
        unmeasured = {row["ratio"]: row["labels_unmeasured"] for row in rows}
        if not any(unmeasured.values()):
            return
        (ratio, count), *others = sorted(unmeasured.items(), key=lambda item: not item[1])
        are_folds = self.in_use is not None and self.in_use.are_folds
        subject = "The folds" if are_folds else ratio
        more = "".join(f", and {other} cannot measure {n:,}" for other, n in others if n)
        more += "".join(f", while {other} measures all" for other, n in others if not n)
        yield (
            f"{subject} cannot measure {count:,} of the {len(self.supply.labels):,} labels "
            f"(under {self.options.min_label_examples:,} held-out {self.supply.unit}){more}."
        )

    def _reasons(self, row: Row) -> str:
        return "; and ".join(self._reason(limit, row) for limit in broken_limits(row))

    def _reason(self, limit: Limit, row: Row) -> str:
        options, unit = self.options, self.supply.unit
        if limit == "label_examples":
            return (
                f"a hold-out gets only {row['rarest_examples']:,} of the "
                f"{options.min_label_examples:,} {unit} wanted with {quoted(row['rarest_label'])}"
            )
        if limit == "interval_width":
            allowed = 50 * options.max_interval_width
            return f"{self._interval(row['interval_width'])}, where ± {allowed:g} is wanted"
        if math.isnan(row["worst_score"]):
            return f"there are too few {unit} to fill every subset"
        return (
            f"{quoted(row['worst_variable'])} diverges by {row['worst_score']:.3g}, "
            f"where the threshold is {options.threshold:g}"
        )

    def _interval(self, width: float) -> str:
        score = "a share of close predictions" if self.supply.is_regression else "an accuracy"
        return f"{score} near {TYPICAL_SCORE:.0%} is known to {points(width)}"
