"""What stands still in a model, and whether a file holds more than one machine."""

from __future__ import annotations

from articulated_sim.model.contact import ContactRules
from articulated_sim.model.joint import JointType
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.tree import Mount


def unmoved_links(model: Model) -> set[str]:
    """Return the links that no force can move: fixed and kinematic ones, and what is welded on."""
    links: set[str] = set()
    for branch in model.tree.branches:
        held = branch.parent is None or branch.parent in links
        weld = joint if (joint := branch.joint) and joint.type is JointType.FIXED else None
        permanent = weld and weld.enabled and not weld.breakable
        if branch.mount in (Mount.WELDED, Mount.KINEMATIC) or (held and permanent):
            links.add(branch.link)
    return links


def implied_contact(model: Model) -> ContactRules | None:
    """Return the rules of a file that states none: contact is on if two machines could meet."""
    solid = {link.name for link in model.links if link.collisions}
    several = sum(not solid.isdisjoint(links) for links in machines(model)) > 1
    return ContactRules() if several and solid - unmoved_links(model) else None
