"""Lists the public surface. To pin it anew: python test/surface.py > test/surface.txt"""

import argparse
import ast
import asyncio
import dataclasses
import enum
import importlib
import inspect
import json
import pkgutil
import textwrap
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import articulated_sim as asim
from articulated_sim.cli.main import make_parser

PROJECT = Path(__file__).resolve().parents[1]
MODULES = ["", ".building", ".gym", ".mechanism", ".ros", ".viewer"]
# Programs get these from a call or an attribute. Their members are public, their constructors not.
RESULTS = {
    *("Bearing", "BearingRecord", "Diagnosis", "DriveRecord", "Feature", "Forces", "Mobility"),
    *("Reach", "Sizing", "Solution", "Verdict"),
}
UNNAMED_RESULTS = {
    "excite()": "identification.excitation:Excitation",
    "identify()": "identification.result:Fit",
    "identify().axes[name]": "identification.result:AxisFit",
    "identify().parameters[name]": "identification.result:Parameter",
    "identify().parameters[name].status": "identification.result:Status",
    "mass_summary()": "model.balance:MassSummary",
    "Inertia.provenance": "model.provenance:Provenance",
    "Inertia.provenance.mass": "model.provenance:Source",
    "Simulation.contacts()": "engine.worlds.contacts:Contacts",
    **{
        f"Simulation.read({kind})": f"engine.sensing.readings:{reading}Reading"
        for kind, reading in {
            **{"imu": "Imu", "lidar": "Lidar", "camera": "Camera", "force_torque": "Wrench"},
            **{"touch": "Touch", "frame_sensor": "Frame", "encoder": "Encoder"},
        }.items()
    },
    "Simulation.cast_rays()": "engine.sensing.readings:RayHits",
    "Simulation.distance()": "engine.sensing.readings:Separation",
    "Simulation.events[i]": "engine.snapshot:Event",
    "Simulation.linearize()": "engine.derivatives:Linearization",
    "Simulation.parameters": "engine.parameters:Parameters",
    "Simulation.rollout_gradient()": "engine.derivatives:Gradient",
    "Viewer.bench": "viewer.bench.workbench:Workbench",
}
# Members that lack an underscore only because other modules of the package use them.
INTERNAL = {
    "Builder": {"adopt", "observe", "scene", "unobserve"},
    "ContactRules": {"links_of", "named_links", "renamed"},
    "Feature": {"moved", "outline", "paths"},
    "Joint": {"turns"},
    "Model": {"all_joints", "dof_turns", "followers", "measured_joint", "roots", "tree"},
    "MotionControl": {"listeners"},
    "Motor": {"judge", "of", "usage", "usages"},
    "Move": {"paths", "switches"},
    "Provenance": {"solid_density"},
    "Shape": {"bounded"},
    "SpatialTendon": {"paths"},
    "UnknownNameError": {"among"},
}
# The widgets and their bench are mostly such members, so here the public ones are named instead.
OF_A_WIDGET = {
    *("activate", "deactivate"),
    *("bench", "canvas", "close", "draw", "fit", "hide", "jog", "look_from", "model", "open_tab"),
    *("panel", "pause", "play", "playing", "redraw", "reset", "run", "save_page", "show", "sim"),
}


class Text(str):
    __repr__ = str.__str__


def shown(default):
    if isinstance(default, enum.Enum):
        return default.value
    plain = isinstance(default, str | int | float | tuple | None)
    return default if plain or default is inspect.Parameter.empty else Text("...")


def signature(function):
    """With the defaults, which may not change, and without the types, which may widen."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=shown(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def members(kind):
    """The methods, properties and attributes that our own classes give to `kind`."""
    names = set()
    for owner in kind.__mro__:
        if owner.__module__.startswith("articulated_sim"):
            source = ast.parse(textwrap.dedent(inspect.getsource(owner)))
            names |= {*vars(owner), *inspect.get_annotations(owner)}
            names |= {
                node.attr
                for node in ast.walk(source)
                if isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            }
    if ".viewer" in kind.__module__ and not dataclasses.is_dataclass(kind):
        names &= OF_A_WIDGET
    names -= INTERNAL.get(kind.__name__, set())
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(kind, name, None)
        called = inspect.isfunction(member) or inspect.ismethod(member)
        yield name + signature(member) if called else name


def described(name, value, *, result):
    if not inspect.isclass(value):
        yield name + signature(value)
    elif issubclass(value, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in value)
    else:
        if issubclass(value, Exception):
            yield f"{name}: {', '.join(base.__name__ for base in value.__bases__)}"
        else:
            yield name if result else name + signature(value.__init__)
        # A dataclass has an attribute for each of the arguments just listed.
        listed = () if result else getattr(value, "__dataclass_fields__", ())
        yield from (f"{name}.{member}" for member in members(value) if member not in listed)


def python_objects():
    """Each public function or class: its section, its name, itself, and whether it is a result."""
    for module in (importlib.import_module(f"articulated_sim{name}") for name in MODULES):
        for name in sorted(module.__all__):
            path = f"{module.__name__.replace('articulated_sim', 'asim')}.{name}"
            if module is asim or name not in asim.__all__:
                yield module.__name__, path, getattr(module, name), name in RESULTS
    for name, path in UNNAMED_RESULTS.items():
        kind = pkgutil.resolve_name(f"articulated_sim.{path}")
        yield "Results without a public name", f"asim.{name}", kind, True


def python_names():
    for _, name, value, result in python_objects():
        yield from described(name, value, result=result)


@cache
def command_flags():
    """Each command's flags and positional arguments, with their defaults."""
    parser = make_parser()
    (commands,) = (x for x in parser._actions if isinstance(x, argparse._SubParsersAction))
    return {
        name: {
            flag: action.default
            for action in command._actions
            for flag in action.option_strings or [action.metavar or action.dest]
        }
        for name, command in commands.choices.items()
    }


def command_line():
    for command, flags in command_flags().items():
        yield f"articulated-sim {command}"
        for flag, default in flags.items():
            if flag not in ("-h", "--help"):
                valued = type(default) in (int, float, str)
                yield f"articulated-sim {command} {flag}" + f" = {default}" * valued


def launch_arguments():
    """Each launch file's arguments with their defaults, and those of the files it includes."""

    def arguments(name):
        root, found = ElementTree.parse(PROJECT / "launch" / name).getroot(), {}
        for include in root.findall("include"):
            found |= arguments(Path(include.get("file")).name)
        return found | {arg.get("name"): arg.get("default") for arg in root.findall("arg")}

    return {path.name: arguments(path.name) for path in sorted(PROJECT.glob("launch/*.xml"))}


def launch_files():
    files = launch_arguments()
    for file, arguments in files.items():
        for name, default in arguments.items():
            if file == "sim.launch.xml" or files["sim.launch.xml"].get(name) != default:
                yield f"launch {file} {name}:={default}"


def node_interface():
    """That of a model which has every kind of topic: it drives on a floor, by profiles."""
    from articulated_sim.ros import tuning
    from articulated_sim.ros.options import Options
    from articulated_sim.runtime.controllers_file import ControllerSpec
    from articulated_sim.runtime.robot import Robot
    from articulated_sim.runtime.scene import Scene
    from articulated_sim.runtime.starting import start_live
    from articulated_sim.runtime.topics.endpoint import Endpoint
    from articulated_sim.runtime.topics.rosbags_codec import RosbagsCodec
    from articulated_sim.runtime.topics.settings import Settings

    swing = asim.Dof(profile=asim.Profile(1), behaviours=[asim.ReturnToZero("SIGNAL")])
    rover = asim.load("rover")
    mast = asim.Link("LINK", inertia=asim.Inertia(0.1, moments=(1e-3, 1e-3, 1e-3)))
    model = rover.adding(mast, asim.Joint("JOINT", "revolute", rover.root, "LINK", dofs=swing))
    sensors = asim.Imu, asim.Lidar, asim.Camera, asim.ForceTorque, asim.Touch, asim.FrameSensor
    model = model.adding(*(kind(kind.__name__.upper(), "LINK") for kind in sensors))
    model = model.adding(asim.Encoder("ENCODER", "JOINT"))
    settings = Settings(
        wrench_joints=("JOINT",), contact_links=("LINK",), controllers=("CONTROLLER",)
    )
    live, joint = (
        start_live(model),
        {"joint": "JOINT", "joints": ["JOINT"], "interface_name": "effort"},
    )
    kinds = {
        "TRAJECTORY": "joint_trajectory_controller/JointTrajectoryController",
        "GRIPPER": "position_controllers/GripperActionController",
        "FORWARD": "forward_command_controller/ForwardCommandController",
    }
    controllers = [ControllerSpec(*kind, joint) for kind in kinds.items()]
    for sensor, kind in {
        "IMU": "imu_sensor_broadcaster/IMUSensorBroadcaster",
        "FORCETORQUE": "force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster",
    }.items():
        controllers.append(
            ControllerSpec(
                f"{sensor}_BROADCASTER", kind, {"sensor_name": sensor, "frame_id": "LINK"}
            )
        )
    robot = Robot(model, controllers=tuple(controllers))
    endpoint = Endpoint(live, RosbagsCodec(), settings, scene=Scene(live, [robot]))
    for verb, topics in ("publishes", endpoint.outputs), ("takes", endpoint.inputs):
        yield from sorted(f"{verb} {x.name} {x.type}" + " latched" * x.latched for x in topics)
    yield from sorted(f"service {service.name} {service.type}" for service in endpoint.services)
    yield from sorted(f"action {x.name} {x.type}" for x in endpoint.actions.values())
    fields = (*dataclasses.fields(Options), *dataclasses.fields(Settings))
    yield from sorted(f"parameter {field.name} = {json.dumps(field.default)}" for field in fields)
    yield from sorted(f"parameter {tuning.JOINTS}JOINT.{name}" for name in tuning._OF_AN_AXIS)


def mcp_tools():
    from articulated_sim.cli.agent.server import make_server

    for tool in asyncio.run(make_server().list_tools()):
        arguments = (
            f"{name}={json.dumps(schema['default'])}" if "default" in schema else name
            for name, schema in tool.input_schema["properties"].items()
        )
        yield f"tool {tool.name}({', '.join(arguments)})"


def examples():
    from articulated_sim.formats.examples import example_paths

    return (f"example {name}" for name in example_paths() | example_paths([".glb"]))


def surface():
    sections = {
        "Python, with articulated_sim as asim": python_names(),
        "The command line": command_line(),
        "Examples": examples(),
        "The ROS node; the Unity bridge has its topics and services": node_interface(),
        "Launch files; the others also take the arguments of sim.launch.xml": launch_files(),
        "MCP": mcp_tools(),
    }
    return "\n".join("\n".join([f"# {title}", *lines, ""]) for title, lines in sections.items())


if __name__ == "__main__":
    print(surface(), end="")
