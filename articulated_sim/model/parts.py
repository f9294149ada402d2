"""What a `Model` shows of itself to the modules that it is made with, which cannot import it."""

from __future__ import annotations

from typing import Protocol

from articulated_sim.model.contact import ContactRules
from articulated_sim.model.couplings import Coupling
from articulated_sim.model.dof import Dof
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link


class Parts(Protocol):
    """Each is as in `Model`."""

    @property
    def name(self) -> str: ...
    @property
    def links(self) -> tuple[Link, ...]: ...
    @property
    def joints(self) -> tuple[Joint, ...]: ...
    @property
    def couplings(self) -> tuple[Coupling, ...]: ...
    @property
    def root(self) -> str | None: ...
    @property
    def floating(self) -> bool: ...
    @property
    def dof_names(self) -> tuple[str, ...]: ...
    @property
    def dofs(self) -> tuple[Dof, ...]: ...
    @property
    def contact(self) -> ContactRules | None: ...
    @property
    def link_names(self) -> tuple[str, ...]: ...
    def link_index(self, name: str) -> int: ...
