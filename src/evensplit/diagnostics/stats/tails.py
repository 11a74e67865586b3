"""Two-sided p-values that stay accurate far into the tails, where thousands of tests need them."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from evensplit.compiled import inner_kernel


def log_choose(total: NDArray | float, chosen: NDArray | float) -> NDArray:
    """The log of the binomial coefficient, or minus infinity if `chosen` exceeds `total`."""
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(np.maximum(total - chosen + 1, 0))


def count_p_values(held: NDArray, totals: NDArray, n_held: int, n_rows: int) -> NDArray:
    """Two-sided hypergeometric p-values for the counts `held` among `n_held` random rows.

    `totals` has each bin's count among all `n_rows` rows. `scipy.stats.hypergeom` gives the same
    p-values, but importing it would add 0.7 s to every run.
    """
    # A low count of a bin is a high count of all the rest.
    is_low = held * n_rows < totals * n_held
    held = np.where(is_low, n_held - held, held).astype(np.float64)
    totals = np.where(is_low, n_rows - totals, totals).astype(np.float64)
    log_first = log_choose(totals, held) + log_choose(n_rows - totals, n_held - held)
    tails = np.exp(log_first - log_choose(n_rows, n_held))
    _add_higher_counts(held, totals, float(n_held), float(n_rows), tails)
    return np.minimum(2 * tails, 1)


@inner_kernel
def _add_higher_counts(
    held: NDArray, totals: NDArray, n_held: float, n_rows: float, tails: NDArray
) -> None:
    for test in range(len(tails)):
        count, total, term = held[test], totals[test], tails[test]
        while term > 1e-12 * tails[test]:
            term *= (total - count) * (n_held - count)
            count += 1
            term /= count * (n_rows - total - n_held + count)
            tails[test] += term


def sum_p_values(
    values: NDArray, repeats: NDArray, sums: NDArray, shares: tuple[float, ...]
) -> NDArray:
    """Two-sided p-values for a hold-out's `sums`, if groups or rows were held out at random.

    Each test has a row of `values`, centred on 0, and `repeats` says how many groups or rows have
    each. A saddlepoint approximation is used, as a normal one fails for a rare label or a huge
    group. `shares` are the held-out fractions to try (of groups, of rows), and the largest p-value
    is returned.
    """
    repeats = np.ascontiguousarray(repeats, dtype=np.float64)
    values = values - np.average(values, axis=1, weights=repeats)[:, None]
    spreads = np.sqrt((repeats * values**2).sum(axis=1))
    spreads[spreads < 1e-9] = np.inf  # All units are alike, so no sum is surprising.
    values = np.ascontiguousarray(values * (np.sign(sums) / spreads)[:, None])
    beyond = np.abs(sums) / spreads - _half_steps(values, repeats)
    tails = np.zeros(len(sums))
    for share in set(shares):
        _raise_to_tails(values, repeats, beyond, share, tails)
    return np.minimum(2 * tails, 1)


def _half_steps(values: NDArray, repeats: NDArray) -> NDArray:
    """Return a continuity correction for a random sum of each row of standardised `values`.

    `repeats` says how often each value occurs. With two distinct values the correction is about
    half their difference, and it shrinks as the values become more varied.
    """
    squares = values * values
    weighted = repeats * squares
    third, fourth = (weighted * values).sum(axis=1), (weighted * squares).sum(axis=1)
    bimodality = (third**2 + 1 / repeats.sum(axis=1)) / np.maximum(fourth, 1e-300)
    return np.minimum(bimodality, 1) / np.maximum((repeats * np.abs(values)).sum(axis=1), 1)


@inner_kernel
def _raise_to_tails(
    values: NDArray, repeats: NDArray, sums: NDArray, share: float, tails: NDArray
) -> None:
    for test in range(len(sums)):
        if sums[test] < 1e-3:
            tails[test] = 0.5
            continue
        # Newton's method, within a bracket, finds the tilt under which the sum is the mean.
        low, high, tilt = 0.0, math.inf, 1.0
        for _ in range(100):
            cumulant, mean, variance = _tilted(values[test], repeats[test], share, tilt)
            step = (sums[test] - mean) / variance
            if abs(step) < 1e-7 * tilt or tilt > 1e9:
                break
            low, high = (tilt, high) if step > 0 else (low, tilt)
            ceiling = high if high < 4 * tilt else 4 * tilt
            tilt = tilt + step if low < tilt + step < ceiling else (low + ceiling) / 2
        exponent = max(tilt * sums[test] - cumulant, 1e-12)
        root = math.sqrt(2 * exponent)
        deviate = root + math.log(tilt * math.sqrt(variance) / root) / root
        # Near the largest possible sum the approximation fails, and Chernoff's bound is tight.
        tail = min(math.erfc(deviate / math.sqrt(2.0)) / 2, math.exp(-exponent))
        tails[test] = max(tails[test], tail)


@inner_kernel
def _tilted(
    values: NDArray, repeats: NDArray, share: float, tilt: float
) -> tuple[float, float, float]:
    """The cumulant generating function at `tilt`, and two derivatives, of a random sum of `values`.

    Each value occurs `repeats` times, and each occurrence is included with probability `share`.
    """
    cumulant, mean, variance = 0.0, 0.0, 1e-300
    for place in range(len(values)):
        if repeats[place] > 0:
            value = values[place]
            damped = math.exp(-abs(tilt * value))
            held = share if value > 0 else share * damped
            kept = (1 - share) * damped if value > 0 else 1 - share
            cumulant += repeats[place] * (math.log(held + kept) + max(tilt * value, 0.0))
            mean += repeats[place] * value * held / (held + kept)
            variance += repeats[place] * value * value * held * kept / (held + kept) / (held + kept)
    return cumulant, mean, variance
