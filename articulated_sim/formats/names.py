"""Names for the parts that a reader or a writer has to add, or to tell apart."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from itertools import count

from articulated_sim.model.couplings import Coupling, Gear, Mimic
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.sensors import Sensor


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name`, with a number after it if it is taken."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(new for new in numbered if new not in taken) if name in taken else name


def claim_name(name: str, taken: set[str]) -> str:
    """Return `unused_name`, and add it to `taken`."""
    taken.add(name := unused_name(name, taken))
    return name


def renamed_repeats(names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the index of each name that repeats an earlier one, with a name of its own."""
    taken, seen = set(names), set()
    for index, name in enumerate(names):
        if name in seen:
            yield index, claim_name(name, taken)
        seen.add(name)


def part_name(part: Link | Joint | Coupling | Sensor) -> str:
    """Return a part's name. A mimic or a gear goes by that of its follower."""
    return part.follower if isinstance(part, Mimic | Gear) else part.name
