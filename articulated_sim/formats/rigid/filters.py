"""Contact rules to and from those of scene files, where all collide unless a filter says no."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from articulated_sim.formats.names import claim_name
from articulated_sim.model.contact import ContactGroup, ContactRules
from articulated_sim.model.link import Link
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model

Pair = tuple[str, str]
Collider = tuple[str, int]  # a link, and the place of a shape among its collisions


def with_filters(
    model: Model,
    groups: Mapping[str, Iterable[Collider]],
    apart: Iterable[Pair],
    touching: Iterable[Pair] = (),
    *,
    always: bool = False,
) -> Model:
    """Return the model with contacts on, unless nothing could collide.

    Args:
        model: What to edit.
        groups: The shapes of each group. A link that is in one with all its shapes is named whole.
        apart: Pairs of groups that do not collide.
        touching: Pairs of links that collide although a joint ties them.
        always: Whether to keep the rules even then, for what may be added later.
    """
    counts = {link.name: len(link.collisions) for link in model.links if link.collisions}
    members = {key: dict.fromkeys(groups[key]) for key in groups}
    pairs = sorted({(min(a, b), max(a, b)) for a, b in apart if members[a] and members[b]})
    none = any(a == b and len(members[a]) == sum(counts.values()) for a, b in pairs)
    if (len(counts) < 2 or none) and not always:
        return model
    taken, names, whole = set(model.link_names), {}, {}
    tags: dict[Collider, list[str]] = defaultdict(list)
    for key in dict.fromkeys(key for pair in pairs for key in pair):
        held = Counter(link for link, _ in members[key])
        whole[key] = tuple(link for link in held if held[link] == counts[link])
        alone = len(whole[key]) == len(held) == 1
        names[key] = whole[key][0] if alone else claim_name(key, taken)
        for link, index in members[key]:
            tags[link, index] += [names[key]] * (held[link] < counts[link])
    rules = ContactRules(
        groups=tuple(ContactGroup(names[k], whole[k]) for k in names if names[k] not in counts),
        exclude=tuple((names[a], names[b]) for a, b in pairs),
        include=tuple(
            (a, b)
            for a, b in touching
            if not any(a in whole[x] and b in whole[y] for p in pairs for x, y in (p, p[::-1]))
        ),
    )

    def tagged(link: Link) -> Link:
        shapes = (
            replace(x, groups=tuple(tags[link.name, i])) for i, x in enumerate(link.collisions)
        )
        return replace(link, collisions=tuple(shapes))

    return model.replace(links=[*map(tagged, model.links)], contact=rules)


def filters_of(model: Model) -> tuple[dict[str, tuple[str, ...]], list[Pair]]:
    """Return groups of links, and the pairs of these groups that do not collide.

    A shape is also in the groups that it names.
    """
    rules = model.contact
    if rules is None:
        return {"everything": model.link_names}, [("everything", "everything")]
    known = set(model.link_names)
    named = (name for pair in rules.exclude for name in pair)
    groups = {name: tuple(x for x in rules.links_of(name) if x in known) for name in named}
    apart, taken = list(rules.exclude), set(groups)
    for links in machines(model):
        shy = tuple(x for x in links if not (rules.self_collision and model.link(x).self_collision))
        if len(shy) > 1:
            groups[name := claim_name(f"{links[0]}_machine", taken)] = shy
            apart.append((name, name))
    return groups, apart


def has_margin(model: Model) -> bool:
    """Return whether contacts have a margin of their own, which no scene file holds."""
    return model.contact is not None and model.contact.margin != ContactRules.margin


def jointed_touch(model: Model, parent: str | None, child: str | None) -> bool:
    """Return whether the two ends of a joint collide all the same."""
    rules = model.contact or ContactRules()
    ends = (parent, child), (child, parent)
    return any(
        x in rules.links_of(a) and y in rules.links_of(b) for a, b in rules.include for x, y in ends
    )
