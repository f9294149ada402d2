"""Which links may touch. A model has no contacts until it is given these rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace

from articulated_sim._fields import Fields

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ContactGroup:
    """Links or shapes under one name, for `ContactRules.exclude` and `ContactRules.include`.

    Attributes:
        name: Unique among the model's groups and links.
        links: The names of its links. Single shapes join it through `Shape.groups`.
    """

    name: str
    links: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        fields.parts("links", str)


@dataclass(frozen=True)
class ContactRules:
    """Turns contacts on. All links collide, but for those that a joint ties directly.

    Attributes:
        self_collision: Whether the links of one machine collide with each other. Jointed
            neighbours, and links that overlap at the start, never do.
        groups: Named sets of links and shapes.
        exclude: Pairs of links or groups that never collide. A group may be paired with itself.
        include: Pairs of links or groups that collide whatever the other rules say.
        margin: A contact is reported from this distance on, and from farther at speed [m].
    """

    _: KW_ONLY
    self_collision: bool = True
    groups: tuple[ContactGroup, ...] = ()
    exclude: Pairs = ()
    include: Pairs = ()
    margin: float = 0.001

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.part("self_collision", bool)
        fields.parts("groups", ContactGroup)
        fields.numbers("margin", least=0)
        for field in "exclude", "include":
            fields.parts(field, object)
            for pair in getattr(self, field):
                if (
                    not isinstance(pair, tuple | list)
                    or [isinstance(x, str) for x in pair] != [True] * 2
                ):
                    raise fields.error(f"{field} holds {pair!r}. Give pairs of names, in a list.")
            fields.store(field, tuple(map(tuple, getattr(self, field))))

    def links_of(self, name: str) -> tuple[str, ...]:
        """Return the links that a name in a pair stands for."""
        return next((group.links for group in self.groups if group.name == name), (name,))

    def named_links(self) -> set[str]:
        """Return the links that any group or pair names."""
        names = {name for pair in (*self.exclude, *self.include) for name in pair}
        names |= {group.name for group in self.groups}
        return {link for name in names for link in self.links_of(name)}

    def renamed(self, new: Callable[[str], str]) -> ContactRules:
        """Return the rules with each link and group renamed."""
        return replace(
            self,
            groups=tuple(ContactGroup(new(g.name), (*map(new, g.links),)) for g in self.groups),
            exclude=tuple((new(a), new(b)) for a, b in self.exclude),
            include=tuple((new(a), new(b)) for a, b in self.include),
        )
