"""Which stages a model compiles."""

import os
import subprocess
import sys

import pytest
from collision_rig import Rig

import articulated_sim as asim
from articulated_sim.engine.compiler import linker
from articulated_sim.engine.physics.language import entry, stage
from articulated_sim.engine.tables.workspace import Workspace


@pytest.fixture
def linked(monkeypatch):
    """The names of the stages that are asked for from now on, loaded already or not."""
    names = set()

    class Spy(dict):
        def __getitem__(self, key):
            names.add(key[0].function.__name__)
            return super().__getitem__(key)

        def __setitem__(self, key, calls):
            super().__setitem__(key, calls)
            loaded[key] = calls

    monkeypatch.setattr(linker, "_LOADED", Spy(loaded := linker._LOADED))
    return names


@stage
def _for_drag(w: Workspace) -> None:
    pass


@stage
def _for_rows(w: Workspace) -> None:
    pass


@stage
def _for_bodies(w: Workspace) -> None:
    pass


@stage
def _for_seven(w: Workspace) -> None:
    pass


@stage(when=lambda w: w.steps[0])
def _for_later(w: Workspace) -> None:
    pass


@entry
def choose(w: Workspace, number: int) -> None:
    if w.steps[0]:
        _for_later(w)
    for _ in range(len(w.rows)):
        _for_rows(w)
    if len(w.bodies) > 1 and number == 7:
        _for_seven(w)
    elif len(w.bodies):
        _for_bodies(w)
    if not w.options.drag:
        return
    _for_drag(w)


def test_a_stage_is_linked_only_if_its_callers_tests_can_lead_to_it(linked):
    memory = Rig.of(asim.Sphere(1)).memory
    linked.clear()
    first = linker.bind(choose, memory, 6)
    assert linked == {"choose", "_for_bodies"}
    memory.steps[0] = 1
    with pytest.raises(RuntimeError, match="_for_later is not linked"):
        first()
    linker.bind(choose, memory, options={"drag": 1})(7)
    assert linked == {"choose", "_for_bodies", "_for_seven", "_for_drag", "_for_later"}


@pytest.mark.parametrize(
    ("solids", "stages"),
    [
        ((asim.Plane(), asim.Cylinder(1, 1)), set()),
        ((asim.Sphere(1), asim.Box((1, 1, 1))), {"touch_rounds"}),
        ((asim.Cylinder(1, 1), asim.Box((1, 1, 1))), {"touch_convex"}),
        ((asim.Box((1, 1, 1)), asim.Box((1, 1, 1))), {"touch_boxes", "touch_convex"}),
    ],
)
def test_only_the_kinds_of_pair_that_can_touch_are_compiled(linked, solids, stages):
    Rig.of(*solids)
    general = {"touch_planes", "touch_pair", "touch_in_passing"}
    assert {name for name in linked if name.startswith("touch_")} - general == stages


def test_an_arm_compiles_nothing_for_contacts_loops_or_other_integrators(linked):
    asim.Simulation(asim.load("arm")).compile()
    assert "midpoint" in linked
    others = {"find_contacts", "newton_island", "measure_relative_poses", "euler", "_turn_ball"}
    assert linked.isdisjoint(others)


@pytest.mark.parametrize("name", ["arm", "four_bar", "grasp"])
def test_no_step_links_anything_after_compile(linked, name):
    sim = asim.Simulation(asim.load(name))
    sim.compile()
    assert "add_link_wrenches" in linked
    linked.clear()
    sim.link_wrenches[-1, 2] = 0.1
    sim.step(), sim.step(100), sim.link_poses()
    assert not linked


def test_a_step_outlives_the_linker_as_it_must_while_python_exits():
    script = """
import gc, articulated_sim as asim
from articulated_sim.engine.compiler import linker
sim = asim.Simulation(asim.load("arm"))
sim.step()
vars(linker).clear()
gc.collect()
sim.step()
print(sim.time)
"""
    environment = os.environ | {"PYTHONMALLOC": "debug"}  # which overwrites what is freed
    assert float(subprocess.check_output([sys.executable, "-c", script], env=environment)) == 0.002
