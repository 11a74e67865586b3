"""One local-search step: tries a chain of moves between two subsets, and keeps the best prefix.

The first move corrects a count that is out of range, and each later one corrects a count that the
move before disturbed. Single moves, swaps and exchanges of one large group for several small ones
are all chains.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evensplit.compiled import kernel_step, wide
from evensplit.engine.cost import SIZE
from evensplit.engine.posing.problem import Incidence
from evensplit.engine.search.board import Board, cost, distance, price
from evensplit.engine.stream import Stream, uniform

MOVE = np.dtype([("profile", "i8"), ("copies", "i8"), ("source", "i8"), ("target", "i8")])

TIE = 1e-4
"""A smaller change in cost is a rounding error."""

_GOLDEN = 0.6180339887498949
_SCAN_LIMIT = 16
"""With more candidates than this per sample wanted, they are probed at scattered positions.

With fewer, they are scanned in turn.
"""


class Mover(NamedTuple):
    incidence: Incidence
    ends: NDArray[np.int32]
    """The end of each profile's row in `incidence`, counting only the columns being searched."""
    placed: NDArray[np.int32]
    """Shape (n_subsets, n_profiles): how many rows or groups of each profile each subset has."""
    work: NDArray[np.int64]
    """Roughly the number of matrix entries visited so far. Budgets count these, not seconds."""
    stream: Stream
    all_ones: bool
    """Whether no row adds more than 1 to any count, as with yes/no labels and no groups."""
    keeps_sizes: bool
    """Whether to reject any chain of moves that takes the subset sizes further off target.

    It is off for groups of unequal size, which would then hardly move.
    """
    chain: NDArray
    """A buffer of `MOVE` records, as long as the longest chain of moves allowed."""
    samples: int
    """How many candidates are compared for each move."""


@kernel_step
def try_chain(board: Board, mover: Mover, subset: int, stratum: int) -> tuple[int, bool]:
    """Try a series of moves of rows between two subsets, to bring one count into its allowed range.

    That count, such as a label's, is number `stratum` in `subset`. Moves after the best point in
    the series are undone. Returns how many were kept, and whether they lower the penalty.
    """
    cell = board.cells[subset, stratum]
    partner = _partner(board, subset, stratum, mover.stream)
    source, target = (subset, partner) if cell["count"] > cell["high"] else (partner, subset)
    need = distance(cell, cell["count"])
    stride = need ** uniform(mover.stream) if need > 3 and mover.keeps_sizes else 1.0
    size_error = _size_error(board, subset, partner)
    change, to_beat, n_made, n_kept = 0.0, TIE, wide(0), wide(0)
    while n_made < len(mover.chain) and stratum >= 0:
        move = mover.chain[n_made]
        move["source"], move["target"] = source, target
        step = _choose_profile(board, mover, n_made, stratum)
        if move["profile"] < 0:
            break
        move["copies"] = _copies(board, mover, move, stratum, stride)
        if n_made + 1 == len(mover.chain) and change + step * move["copies"] > to_beat:
            break
        change += _shift(board, mover, move, move["copies"])
        n_made += 1
        must_repay = mover.keeps_sizes and _size_error(board, subset, partner) > size_error
        if change <= to_beat and not must_repay:
            to_beat, n_kept = change, n_made
            if change < -TIE:
                break
        stratum, goes_back = _next_focus(board, mover, move, must_repay)
        if goes_back:
            source, target = target, source
    while n_made > n_kept:
        n_made -= 1
        _shift(board, mover, mover.chain[n_made], -mover.chain[n_made]["copies"])
    return n_kept, to_beat < -TIE


@kernel_step
def _partner(board: Board, subset: int, stratum: int, stream: Stream) -> int:
    """Draw a subset to exchange rows with `subset`, whose count number `stratum` is out of range.

    Those that can take the excess, or spare what is lacking, are the most likely.
    """
    is_over = board.cells[subset, stratum]["count"] > board.cells[subset, stratum]["high"]
    best, best_slack = 0, -np.inf
    for other in range(len(board.cells)):
        cell = board.cells[other, stratum]
        slack = cell["high"] - cell["count"] if is_over else cell["count"] - cell["low"]
        slack = (slack + 0.25 if slack >= 0 else 0.1) * uniform(stream)
        if other != subset and slack > best_slack:
            best, best_slack = other, slack
    return best


@kernel_step
def _size_error(board: Board, one: int, other: int) -> float:
    first, second = board.cells[one, SIZE], board.cells[other, SIZE]
    return distance(first, first["count"]) + distance(second, second["count"])


@kernel_step
def _choose_profile(board: Board, mover: Mover, depth: int, stratum: int) -> float:
    """Choose the kind of row or group for move number `depth`, and return the change in penalty.

    It is the best of a sample of the kinds in the move's source subset that add to count number
    `stratum`, such as a label's. It is written to `mover.chain[depth]`, as -1 if there is none.
    """
    move, incidence = mover.chain[depth], mover.incidence
    first = incidence.holder_starts[stratum]
    n_holders = incidence.holder_starts[stratum + 1] - first
    spot = uniform(mover.stream)
    place = int(spot * n_holders)
    best, best_change, n_tried, n_probes, work = -1, np.inf, 0, 0, 20
    while n_tried < mover.samples and n_probes < n_holders:
        n_probes += 1
        if n_holders > _SCAN_LIMIT * mover.samples:
            spot += _GOLDEN - (spot >= 1 - _GOLDEN)
            # Small profiles stand last. They disturb least, so they get more than their turn.
            place = n_holders - 1 - int(spot * spot * spot * (n_holders - 1e-3))
        else:
            place = place + 1 if place + 1 < n_holders else 0
        profile = incidence.holders[first + place]
        if mover.placed[move["source"], profile] == 0:
            continue
        n_tried += 1
        work += mover.ends[profile] - incidence.starts[profile] + 4
        change = _change_if_moved(board, mover, profile, move["source"], move["target"])
        if change < best_change and not _undoes(mover.chain, depth, profile):
            best, best_change = profile, change
    mover.work[0] += work + n_probes
    move["profile"] = best
    return best_change


@kernel_step
def _undoes(chain: NDArray, depth: int, profile: int) -> bool:
    for earlier in range(depth):
        move = chain[earlier]
        if move["profile"] == profile and move["target"] == chain[depth]["source"]:
            return True
    return False


@kernel_step
def _change_if_moved(board: Board, mover: Mover, profile: int, source: int, target: int) -> float:
    incidence, leave, enter = mover.incidence, board.leave[source], board.enter[target]
    # Unsigned indices spare the check for negative ones.
    start, end = np.uint32(incidence.starts[profile]), np.uint32(mover.ends[profile])
    if mover.all_ones:
        quick = np.float32(0)
        for entry in range(start, end):
            stratum = np.uint32(incidence.strata[entry])
            quick += leave[stratum] + enter[stratum]
        return float(quick)
    change = 0.0
    for entry in range(start, end):
        stratum, amount = np.uint32(incidence.strata[entry]), incidence.amounts[entry]
        giver, taker = board.cells[source, stratum], board.cells[target, stratum]
        after = cost(giver, giver["count"] - amount) + cost(taker, taker["count"] + amount)
        change += after - giver["cost"] - taker["cost"]
    return change


@kernel_step
def _copies(board: Board, mover: Mover, move: np.void, stratum: int, stride: float) -> int:
    """Return how many interchangeable rows or groups `move` should take at once, at least one.

    More are taken, to correct count number `stratum` by up to `stride`, if that count is far off
    target, as preassigned rows can leave it.
    """
    available = mover.placed[move["source"], move["profile"]]
    if stride < 2 or available == 1:
        return 1
    entry = mover.incidence.starts[move["profile"]]
    while mover.incidence.strata[entry] != stratum:
        entry += 1
    giver, taker = board.cells[move["source"], stratum], board.cells[move["target"], stratum]
    need = max(giver["count"] - giver["high"], taker["low"] - taker["count"])
    return int(max(1.0, min(min(need, stride) / mover.incidence.amounts[entry], float(available))))


@kernel_step
def _shift(board: Board, mover: Mover, move: np.void, copies: int) -> float:
    """Apply `move` to `copies` rows or groups, and return the change in penalty.

    A negative `copies` undoes the move.
    """
    incidence, profile, source, target = (
        mover.incidence,
        move["profile"],
        move["source"],
        move["target"],
    )
    mover.placed[source, profile] -= copies
    mover.placed[target, profile] += copies
    change = 0.0
    for entry in range(incidence.starts[profile], mover.ends[profile]):
        stratum, amount = wide(incidence.strata[entry]), incidence.amounts[entry] * copies
        change += _add(board, source, stratum, -amount) + _add(board, target, stratum, amount)
    mover.work[0] += 8 * (mover.ends[profile] - incidence.starts[profile])
    return change


@kernel_step
def _add(board: Board, subset: int, stratum: int, amount: float) -> float:
    cell = board.cells[subset, stratum]
    before = cell["cost"]
    cell["count"] += amount
    price(board, subset, stratum)
    return cell["cost"] - before


@kernel_step
def _next_focus(board: Board, mover: Mover, move: np.void, must_repay: bool) -> tuple[int, bool]:
    """Choose which count changed by `move`, such as a label's, the next move should correct.

    Returns its number, or -1 if none, and whether that next move goes in the opposite direction.
    With `must_repay`, the direction is the one that restores the subset sizes.
    """
    incidence, source, target = mover.incidence, move["source"], move["target"]
    giver, taker = board.cells[source, SIZE], board.cells[target, SIZE]
    moved_too_many = giver["count"] < giver["low"] or taker["count"] > taker["high"]
    best, best_gain, best_goes_back = -1, 0.0, False
    for entry in range(incidence.starts[move["profile"]], mover.ends[move["profile"]]):
        stratum = incidence.strata[entry]
        back = -board.leave[target, stratum] - board.enter[source, stratum]
        onward = -board.leave[source, stratum] - board.enter[target, stratum]
        goes_back = moved_too_many if must_repay else back > onward
        gain = back if goes_back else onward
        if gain > 0:
            gain *= uniform(mover.stream)
            if gain > best_gain:
                best, best_gain, best_goes_back = stratum, gain, goes_back
    return best, best_goes_back
