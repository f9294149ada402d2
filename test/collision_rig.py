"""Finds the contacts of a model for any poses and twists of its bodies, with no simulation."""

import numpy as np

import articulated_sim as asim
from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.compiler.linker import bind
from articulated_sim.engine.physics.collision.search import search
from articulated_sim.engine.target import ONE_WORLD
from articulated_sim.model.poses import start_poses

DT = 0.001


def pose(position=(0, 0, 0), rpy=(0, 0, 0)):
    return asim.Frame.from_rpy(position, rpy).matrix


class Rig:
    """The search alone. Only a link that is the first of its body can be moved."""

    def __init__(self, model, *, target=ONE_WORLD, off=(), gravity=(0, 0, 0), room=2000):
        self.model, self.lanes = model, target.width
        self.layout = Layout(model, off=off, gravity=np.array(gravity, float), dt=DT)
        self.memory = self.layout.allocate(target, contacts=room)
        self.memory.options["dt"] = DT
        self.count = bind(search, self.memory)
        for name, start in start_poses(model).items():
            if name is not None and self.layout.bodies.places[name].body:
                self.put(name, start)

    @classmethod
    def of(cls, *geometries, margin=0.001, **options):
        """Loose objects named "0", "1" and so on, all at the origin."""
        shapes = [x if isinstance(x, asim.Shape) else asim.Shape(x) for x in geometries]
        inertia = asim.Inertia(1.0, moments=(1.0, 1.0, 1.0))
        links = [asim.Link(str(i), inertia=inertia, collisions=[x]) for i, x in enumerate(shapes)]
        joints = [asim.Joint(link.name, "free", None, link.name) for link in links]
        rules = asim.ContactRules(margin=margin)
        return cls(asim.Model("objects", links, joints, contact=rules), **options)

    def put(self, name, pose, twist=(0,) * 6, lane=slice(None)):
        body, offset = self.layout.bodies.places[name]
        pose = pose @ np.linalg.inv(offset)
        values = (self.memory.poses["rotation"], pose[:3, :3].T), (self.memory.twists, twist)
        for table, value in *values, (self.memory.poses["position"], pose[:3, 3]):
            if self.lanes == 1:
                table[body] = value
            else:
                np.moveaxis(table[body], -1, 0)[lane] = value

    def find(self, *poses):
        """Return the contacts, after putting the links "0", "1" and so on at these poses."""
        for index, each in enumerate(poses):
            self.put(str(index), each)
        return self.memory.contacts[: self.count()].copy()

    def shape_pairs(self):
        return self.memory.contact_pairs[: self.count()].tolist()

    def touching(self):
        """Return the pairs of links that have contacts, as sorted names joined by a space."""
        names = [self.model.link_names[index] for index in self.memory.shapes["link"]]
        return {" ".join(sorted((names[a], names[b]))) for a, b in self.shape_pairs()}
