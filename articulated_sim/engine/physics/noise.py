"""Noise that is a function of counters, so that it has no state and no order."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.language import (
    Matrix,
    Vector,
    entry,
    inline,
    polynomial,
    rint,
    sqrt,
    trailing_zeros,
)
from articulated_sim.engine.physics.rotations import sincos
from articulated_sim.engine.tables.workspace import Workspace

# SplitMix64 (Steele, Lea and Flood, 2014), with its constants as signed integers.
_STRIDE, _FIRST, _SECOND = (
    x - 2**64 for x in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
_ATANH = tuple(1 / (2 * k + 1) for k in range(8))
_FIELD = 2**20  # each of the two fractions in a word of bits is a count of this many parts
_LOG_2 = math.log(2)
_ONCE = -1  # the sample at which a world draws its bias


class Stream(NamedTuple):
    """Which of a reading's numbers get noise, and the counters that it is drawn from."""

    first: int
    stride: int
    seed: int
    number: int
    sample: int
    part: int


class NoiseLaw(NamedTuple):
    stddev: float
    mean: float
    bias: float
    bias_stddev: float
    precision: float


@inline
def _folded(bits: int, shift: int) -> int:
    return bits ^ ((bits >> shift) & ((1 << (64 - shift)) - 1))


@inline
def draw(key: int, counter: int) -> int:
    """Return 64 random bits, which can be the key of further draws."""
    bits = _folded(key + (counter + 1) * _STRIDE, 30) * _FIRST
    return _folded(_folded(bits, 27) * _SECOND, 31)


@inline
def gaussians(bits: int) -> tuple[float, float]:
    """By Box and Muller. The uniform number is drawn as a power of 2 times a factor from 1/2 on."""
    halvings = trailing_zeros(bits | 1 << 24)
    factor = 0.5 + (((bits >> 24) & (_FIELD - 1)) + 0.5) * (0.5 / _FIELD)
    ratio = (1.0 - factor) / (1.0 + factor)
    radius = sqrt(2.0 * (halvings * _LOG_2 + 2.0 * ratio * polynomial(ratio * ratio, _ATANH)))
    sine, cosine = sincos(((bits >> 44) + 0.5) * (math.tau / _FIELD))
    return radius * sine, radius * cosine


@inline
def disturb(row: Vector, world: int, stream: Stream, law: NoiseLaw) -> None:
    """Add a world's noise to its ``row[first::stride]``."""
    first, stride, seed, number, sample, part = stream
    key = draw(draw(draw(0, seed), number), world)
    spread, side = gaussians(draw(key, _ONCE))
    offset = law.mean + (law.bias + law.bias_stddev * spread) * (1.0 if side > 0.0 else -1.0)
    key = draw(draw(key, sample), part)
    for k in range(first, len(row), 2 * stride):
        a, b = gaussians(draw(key, k))
        row[k] += offset + law.stddev * a
        if k + stride < len(row):
            row[k + stride] += offset + law.stddev * b
    for k in range(first, len(row) if law.precision else 0, stride):
        row[k] = rint(row[k] / law.precision) * law.precision


@entry
def add_noise(
    w: Workspace, values: Matrix, first_world: int, stream: Stream, law: NoiseLaw
) -> None:
    """`values` has a row for each world from `first_world` on."""
    for world in range(len(values)):
        disturb(values[world], first_world + world, stream, law)
