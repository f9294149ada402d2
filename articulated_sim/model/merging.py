"""Making one link of those that are welded together."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from articulated_sim.model.couplings import Coupling, SpatialTendon
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import MASSLESS, Link
from articulated_sim.model.machines import world_links
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.sensors import Encoder, ForceTorque, Sensor, Touch
from articulated_sim.model.shapes import Shape, guiding_links


def merge_welded(model: Model) -> Model:
    """Return a model that moves the same, with each welded link merged into the one it hangs on.

    The merged link keeps the upper one's name and frame, and takes the masses, shapes, joints,
    sensors and tendon attachments of the others. A weld stays if it can break, is switched off or
    measured, joins masses that differ in gravity or drag or are in a medium, or holds a link that
    contacts depend on: one that a rule, a touch sensor or a direction of friction names, or
    ``world``.
    """
    check_model(model)
    links = {link.name: link for link in model.links}
    hosts: dict[str | None, tuple[str, Frame]] = {}  # where a merged link's frame now lies
    guests: dict[str, list[str]] = defaultdict(list)
    tied: dict[str | None, set[str | None]] = defaultdict(set)
    for joint in model.tree.loops:
        tied[joint.parent].add(joint.child)
        tied[joint.child].add(joint.parent)
    welds, ruled = set(), model.contact.named_links() if model.contact else set()
    ruled |= world_links(model) if model.contact else set()  # what hangs there is scenery
    ruled.update(guiding_links(shape for link in model.links for shape in link.collisions))
    ruled.update(sensor.link for sensor in model.sensors if isinstance(sensor, Touch))
    measured = {model.measured_joint(x).name for x in model.sensors if isinstance(x, ForceTorque)}
    for branch in model.tree.branches:
        weld, guest = branch.joint, links[branch.link]
        if weld is None or branch.parent is None or not _permanent(weld) or weld.name in measured:
            continue
        host, frame = hosts.get(branch.parent, (branch.parent, IDENTITY))
        # A joint between the two would be left with one link at both ends.
        joined = any(hosts.get(other, (other,))[0] == host for other in tied[guest.name])
        joined |= bool(model.medium and links[host].inertia.mass and guest.inertia.mass)
        if joined or ruled & {host, guest.name} or not _alike(links[host], guest):
            continue
        near, far = (weld.parent_frame, weld.child_frame)[:: -1 if branch.reversed else 1]
        hosts[guest.name] = host, (frame := frame @ near @ far.inverse())
        links[host] = _with_mass_of(links[host], links.pop(guest.name), frame)
        guests[host].append(guest.name)
        welds.add(weld.name)
    for host, names in guests.items():
        links[host] = _with_shapes_of(links[host], [(model.link(n), hosts[n][1]) for n in names])

    def end(link: str | None, frame: Frame) -> tuple[str | None, Frame]:
        return (hosts[link][0], hosts[link][1] @ frame) if link in hosts else (link, frame)

    def rehung(joint: Joint) -> Joint:
        parent, near = end(joint.parent, joint.parent_frame)
        child, far = end(joint.child, joint.child_frame)
        return replace(joint, parent=parent, child=child, parent_frame=near, child_frame=far)

    def rerouted(coupling: Coupling) -> Coupling:
        if not isinstance(coupling, SpatialTendon):
            return coupling
        ends = [(point, *end(point.link, Frame(point.position))) for point in coupling.attachments]
        points = [replace(point, link=link, position=at.position) for point, link, at in ends]
        return replace(coupling, attachments=tuple(points))

    def remounted(sensor: Sensor) -> Sensor:
        if isinstance(sensor, Encoder) or sensor.link not in hosts:
            return sensor
        host, frame = hosts[sensor.link]
        return replace(sensor, link=host, frame=frame @ sensor.frame)

    notes = [
        Finding("links_merged", Severity.INFO, host, f"It now includes {', '.join(names)}.")
        for host, names in guests.items()
    ]
    for root in model.roots[1:]:  # a floating root that is only implied could move
        if root.joint:
            links[root.link] = replace(links[root.link], pose=links[root.link].pose or IDENTITY)
    base = next((x for x in model.roots[:1] if not links[x.link].kinematic), None)
    return model.replace(
        links=list(links.values()),
        joints=[rehung(joint) for joint in model.joints if joint.name not in welds],
        couplings=[rerouted(coupling) for coupling in model.couplings],
        sensors=[remounted(sensor) for sensor in model.sensors],
        root=base.link if base else model.root,
        floating=bool(base.joint) if base else model.floating,
        notes=[*model.notes, *notes],
    )


def _permanent(joint: Joint) -> bool:
    return joint.type is JointType.FIXED and joint.enabled and not joint.breakable


def _forces(link: Link) -> dict[str, bool | float]:
    return {key: getattr(link, key) for key in ("gravity", "linear_damping", "angular_damping")}


def _alike(host: Link, guest: Link) -> bool:
    return MASSLESS in (host.inertia, guest.inertia) or _forces(host) == _forces(guest)


def _with_mass_of(host: Link, guest: Link, frame: Frame) -> Link:
    if guest.inertia == MASSLESS:
        return host
    inertia = Inertia.combined([host.inertia, guest.inertia.moved(frame)])
    return replace(host, inertia=inertia, **_forces(guest))  # type: ignore[arg-type]


def _with_shapes_of(host: Link, guests: list[tuple[Link, Frame]]) -> Link:
    def gathered(kind: str) -> tuple[Shape, ...]:
        moved = (replace(s, frame=at @ s.frame) for link, at in guests for s in getattr(link, kind))
        return (*getattr(host, kind), *moved)

    solid = [link for link in (host, *(link for link, _ in guests)) if link.collisions] or [host]
    return replace(
        host,
        visuals=gathered("visuals"),
        collisions=gathered("collisions"),
        self_collision=any(link.self_collision for link in solid),
    )
