"""Variables across branches and loops, in static single assignment.

Where paths meet, a variable becomes a `Merge`. It gets its phi nodes, and its kind, only when it is
read. So a name may be used again for something else, as in Python.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, NamedTuple

from articulated_sim.engine.compiler.code import Block, Code, Fact, Kind, Value
from articulated_sim.engine.compiler.numbers import (
    common,
    convert,
    fieldwise,
    invert,
    kind_of,
    leaves,
)

UNSET: Any = object()


class Path(NamedTuple):
    """A block that has yet to be given its end, with what is known there."""

    block: Block
    variables: dict[str, Any]
    facts: frozenset[Fact]


@dataclass(eq=False)
class Merge:
    """A variable at the start of a block, with its value at the end of each that leads there."""

    block: Block
    sources: list[tuple[Block, Any]]
    least: list[Any] = field(default_factory=list)  # a shape that it is known to need
    value: Any = UNSET


class Flow:
    """The variables and facts at the point that is being written, if anything leads to it."""

    def __init__(self, code: Code) -> None:
        self.code, self.reachable = code, True
        self.variables: dict[str, Any] = {}
        self.facts: frozenset[Fact] = frozenset()

    def leave(self) -> list[Path]:
        """Stop writing here, and return this path for a later `join`."""
        paths = [Path(self.code.block, self.variables, self.facts)] if self.reachable else []
        self.reachable = False
        return paths

    def fork(self, condition: Value | bool) -> tuple[list[Path], list[Path]]:
        """Leave, and return the paths on which a bool is true and false."""
        if not isinstance(condition, Value):
            return (self.leave(), []) if condition else ([], self.leave())
        facts = (
            (condition.fact, invert(self.code, condition).fact) if condition.fact else (None,) * 2
        )
        yes, no = (
            Path(
                self.code.new_block(), dict(self.variables), self.facts.union(filter(None, [fact]))
            )
            for fact in facts
        )
        self.code.block.end = f"br {condition}, label %{yes.block.label}, label %{no.block.label}"
        self.reachable = False
        return [yes], [no]

    def join(self, paths: list[Path]) -> bool:
        """Go on where these paths meet, and return whether there are any."""
        self.reachable = bool(paths)
        if len(paths) == 1:
            self.code.block, self.variables, self.facts = paths[0]
        elif paths:
            block = self.code.block = self.code.new_block()
            self.variables, self.facts = {}, frozenset.intersection(*(p.facts for p in paths))
            for path in paths:
                path.block.end = f"br label %{block.label}"
            for name in {name: None for path in paths for name in path.variables}:
                sources = [(path.block, path.variables.get(name, UNSET)) for path in paths]
                same = all(value is sources[0][1] for _, value in sources)
                self.variables[name] = sources[0][1] if same else Merge(block, sources)
        return self.reachable

    def loop(self, assigned: Iterable[str], turn: Callable[[], list[Path]]) -> None:
        """Repeat `turn`, which returns the paths that leave the loop.

        If a turn widens a variable that it had read, the loop is written again.
        """
        code, (before,) = self.code, self.leave()
        start, least = len(code.blocks), {name: list[Any]() for name in assigned}
        while True:
            del code.blocks[start:]
            head = code.new_block()
            before.block.end = f"br label %{head.label}"
            merges = {
                name: Merge(head, [(before.block, before.variables.get(name, UNSET))], least[name])
                for name in least
            }
            self.join([Path(head, before.variables | merges, before.facts)])
            exits = turn()
            if all(self._close(path, head, merges) for path in self.leave()):
                self.join(exits)
                return

    def _close(self, last: Path, head: Block, merges: dict[str, Merge]) -> bool:
        """Lead back to the head of a loop, or return False if its variables are too narrow."""
        last.block.end = f"br label %{head.label}"
        for name, merge in merges.items():
            merge.sources.append((last.block, last.variables[name]))
        read, fits = [merge for merge in merges.values() if merge.value is not UNSET], True
        for merge in read:
            shape = self._shape(merge.value, *_origins(merge.sources[-1][1], set()))
            if shape != self._shape(merge.value):
                merge.least[:], fits = [shape], False
        for merge in read if fits else ():
            self._feed(merge, *merge.sources[-1])
        return fits

    def read(self, variable: Any, like: Any = UNSET) -> Any:
        """Return a variable's value. A merge that nothing has set so far takes the shape `like`."""
        if not isinstance(variable, Merge):
            return variable
        if variable.value is UNSET:
            origins = list(_origins(variable, set())) or [like]
            if origins[0] is UNSET:
                return UNSET
            variable.value = fieldwise(partial(self._phi, variable.block), self._shape(*origins))
            for source in variable.sources:
                self._feed(variable, *source)
        return variable.value

    def _shape(self, *values: Any) -> Any:
        return reduce(partial(common, self.code), values[1:], fieldwise(kind_of, values[0]))

    def _phi(self, block: Block, kind: Any) -> Any:
        if not isinstance(kind, Kind):
            return kind
        block.phis[value := self.code.new_value(kind)] = []
        return value

    def _feed(self, merge: Merge, block: Block, source: Any) -> None:
        shape = self._shape(merge.value)
        value = self.read(source, shape)
        current, self.code.block = self.code.block, block
        value = fieldwise(_zero, shape) if value is UNSET else convert(self.code, value, shape)
        self.code.block = current
        for phi, given in zip(leaves(merge.value), leaves(value), strict=True):
            if isinstance(phi, Value):
                merge.block.phis[phi].append(f"[{given.name}, %{block.label}]")


def _zero(kind: Any) -> Any:
    return Value(kind, "zeroinitializer")


def _origins(variable: Any, seen: set[Merge]) -> Iterator[Any]:
    """Yield the values and shapes that may reach a variable."""
    if not isinstance(variable, Merge):
        if variable is not UNSET:
            yield variable
    elif variable.value is not UNSET:
        yield variable.value
    elif variable not in seen:
        seen.add(variable)
        yield from variable.least
        for _, source in variable.sources:
            yield from _origins(source, seen)
