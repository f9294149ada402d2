"""What the physics is compiled for: a kind of number, how many at once, and a device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Target:
    """Code for `width` worlds side by side, each in a SIMD lane if there are several.

    On a GPU the width is 1: each thread has one world, and the hardware runs them side by side.
    With `tangents` there is one world, of dual numbers: the lanes after a value hold its slopes.
    """

    number: Literal["float64", "float32"]
    width: int
    device: Literal["cpu", "cuda"] = "cpu"
    tangents: int = 0

    @property
    def lanes(self) -> int:
        """The floats in one number."""
        return self.width + self.tangents

    def __str__(self) -> str:
        return f"{self.device}-{self.number}x{self.width}" + f"d{self.tangents}" * bool(
            self.tangents
        )


def _lanes() -> int:
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    names = [*extensions.get("baseline", ()), *extensions.get("found", ())]
    return 8 if any(name.startswith(("AVX512", "X86_V4")) for name in names) else 4


# Lanes wider than the registers would push most of a kernel's values out to memory.
LANES = _lanes()

ONE_WORLD = Target("float64", 1)
DUAL = Target("float64", 1, tangents=7)
DOUBLE_LANES = Target("float64", LANES)
SINGLE_LANES = Target("float32", 2 * LANES)
