"""The parts that scopes hold, for an SDF file and for a URDF's ``<gazebo>`` tags alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

from articulated_sim.formats.report import within
from articulated_sim.formats.rigid.filters import Collider, with_filters
from articulated_sim.formats.sdf.addons import Addon, addons_in
from articulated_sim.formats.sdf.joints import read_joint
from articulated_sim.formats.sdf.links import Masks, read_link
from articulated_sim.formats.sdf.scopes import Entry, Scope
from articulated_sim.model.couplings import Coupling
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.scenery import implied_contact


@dataclass
class Contents:
    """What is to be in a model.

    Attributes:
        entries: That of each link, by name. A link that a joint implies has the joint's.
        masks: Those of each link, by name.
    """

    links: list[Link] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    couplings: list[Coupling] = field(default_factory=list)
    addons: list[Addon] = field(default_factory=list)
    entries: dict[str, Entry] = field(default_factory=dict)
    masks: dict[str, Masks] = field(default_factory=dict)

    def read(self, entry: Entry) -> None:
        """Add a link or a joint. The joints of a static model hold nothing."""
        with within(entry.label):
            if entry.kind == "link":
                link, self.masks[entry.name] = read_link(entry)
                parts: Iterable[Link | Joint | Coupling] = [link]
            else:
                parts = () if entry.scope.static else list(read_joint(entry))
        for part in parts:
            if isinstance(part, Link):
                self.links.append(part)
                self.entries[part.name] = entry
            elif isinstance(part, Joint):
                self.joints.append(part)
            else:
                self.couplings.append(part)
        self.addons += addons_in(entry.tag, entry, entry.scope)


def read_contents(scopes: Iterable[Scope], *, besides: Iterable[Entry] = ()) -> Contents:
    """Return what scopes hold, `besides` some entries."""
    contents, known = Contents(), set(besides)
    for scope in scopes:
        for entry in scope.entries:
            if entry.kind in ("link", "joint") and entry not in known:
                contents.read(entry)
        contents.addons += addons_in(scope.tag, scope.own, scope)
        if scope.placing.element is not scope.tag.element:
            contents.addons += addons_in(scope.placing, scope.own, scope)
    return contents


def with_contact(
    model: Model, masks: Mapping[str, Masks], aloof: Mapping[str, Sequence[str]] | None = None
) -> Model:
    """Return the model with its contact rules, if anything in it could meet.

    Args:
        model: What to edit.
        masks: Those of its links.
        aloof: Named sets of links that do not collide with each other.
    """
    alike: dict[tuple[int, int], list[Collider]] = defaultdict(list)
    for link, own in masks.items():
        for index, mask in enumerate(own):
            alike[mask].append((link, index))
    names = {mask: "{}_mask_{:x}_{:x}".format(model.name, *mask) for mask in alike}
    pairs = combinations_with_replacement(alike, 2)
    apart = [(names[a], names[b]) for a, b in pairs if not (a[0] & b[1] or b[0] & a[1])]
    groups = {names[mask]: shapes for mask, shapes in alike.items()}
    for name, links in (aloof or {}).items():
        groups[name] = [(link, index) for link in links for index in range(len(masks[link]))]
        apart.append((name, name))
    if not apart:
        return model.replace(contact=implied_contact(model))
    return with_filters(model, groups, apart, always=True)
