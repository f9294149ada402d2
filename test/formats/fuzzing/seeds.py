"""Good documents that between them use every part of each reader."""

import base64
import json
import re
import shutil
from pathlib import Path

from formats.samples import glb_json, random_tree, with_everything

import articulated_sim as asim
from benchmarks.support.scenes import BUILT_IN, Arm, Asset, ref

HERE = Path(__file__).parent
CORNER = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
MODELS = [with_everything(random_tree(1, size=4), 1), random_tree(2, size=4), asim.load("four_bar")]


def _saved(folder, suffix):
    for index, model in enumerate(MODELS):
        asim.save(model, path := folder / f"seed{index}{suffix}")
        yield path


def _texts(*paths):
    return [path.read_text("utf-8") for path in paths]


def native(folder):
    return _texts(
        *_saved(folder, ".json"),
        HERE.parent / "versions" / "version_1.json",
        HERE.parent / "versions" / "version_2.json",
    )


def urdf(folder):
    cases = sorted(HERE.parent.glob("urdf/cases/*.urdf"))
    return _texts(*_saved(folder, ".urdf"), *cases, *[HERE / "dialects.urdf"] * 6)


def sdf(folder):
    cases = HERE.parent / "sdf" / "cases"
    shutil.copytree(cases / "models", folder / "models", dirs_exist_ok=True)
    return _texts(*sorted(cases.rglob("*.sdf")), *[HERE / "saved.world"] * 3)


def mjcf(folder):
    return _texts(*_saved(folder, ".xml"), *sorted(HERE.parent.glob("mjcf/cases/*.xml")) * 2)


def unity_json(folder):
    return _texts(*_saved(folder, ".unity.json"), *[HERE / "typed.unity.json"] * 3)


def gltf(folder):
    documents = []
    for path in _saved(folder, ".glb"):
        document, binary = glb_json(path), path.read_bytes().partition(b"BIN\0")[2]
        document["buffers"][0]["uri"] = f"data:;base64,{base64.b64encode(binary).decode()}"
        documents += [document, document | {"extras": {}}]
    bare = json.dumps(documents[-1]).replace("KHR_physics_rigid_bodies", "unread")
    return [*map(json.dumps, documents), bare, *_texts(HERE / "omi.gltf") * 3]


def usd(folder):
    without_copy = r"    customLayerData = \{\n.*\n    \}\n"
    texts = _texts(*_saved(folder, ".usda"), HERE.parent / "versions" / "version_1.usda")
    return [
        *(re.sub(without_copy, "", text) for text in texts),
        texts[-1],
        *_texts(HERE / "instanced.usda") * 2,
    ]


def unity_yaml(folder):
    drive = {"lowerLimit": -20, "upperLimit": 30, "stiffness": 5, "target": 10, "driveType": 0}
    locks = {"m_Twist": 1, "m_SwingY": 2, "m_LinearX": 1, "m_XDrive": drive, "m_YDrive": drive}
    mass = {"m_ImplicitTensor": 0, "m_InertiaTensor": (1, 2, 3), "m_CenterOfMass": (0, 1, 0)}
    arm = Arm("a" * 32, m_AnchorPosition=(0, 1, 0), m_AnchorRotation=(0, 0, 0, 1), **locks, **mass)
    rubber = arm.add("PhysicMaterial", staticFriction=1, dynamicFriction=0.8, bounciness=0.1)
    mesh = ref(arm.mesh(*CORNER))
    arm.add("MeshCollider", arm.base, m_Mesh=mesh, m_Convex=1, m_Material=ref(rubber))
    arm.add("CapsuleCollider", arm.upper, m_Radius=0.1, m_Height=1, m_Direction=2)
    arm.add("MeshFilter", arm.upper, m_Mesh=ref(10207, BUILT_IN))
    colors = {"m_Colors": [{"_Color": dict.fromkeys("rgba", 1)}]}
    paint = ref(arm.add("Material", m_SavedProperties=colors))
    arm.add("MeshRenderer", arm.upper, m_Materials=[paint])
    arm.save(folder / "arm.prefab")

    scene = Asset()
    changes = [(arm.upper_body, "m_XDrive.upperLimit", 45), (arm.upper, "m_Name", "boom")]
    changes += [(arm.box, "m_Materials.Array.size", 1), (arm.box, "a.Array.data[1]", ref(1000))]
    inner = scene.instance(arm.guid, scene.node("cell"), changes, m_RemovedComponents=[arm.box])
    scene.body(scene.node("tool", scene.stripped_node(inner, arm.upper), at=(0, 1, 0)), 3)
    scene.stripped_node(scene.instance("b" * 32, changes=[(5, "m_LocalPosition.x", 1)]), 7)

    rig = Asset()
    first, second = rig.node("first"), rig.node("second", at=(0, 1, 0))
    held = {"m_ConnectedBody": ref(rig.rigidbody(first)), "m_Axis": (0, 0, 1), "m_BreakForce": 5}
    held |= {"m_Anchor": (0, 1, 0), "m_AutoConfigureConnectedAnchor": 1}
    rig.rigidbody(second, m_Constraints=0)
    hinge = {"m_UseLimits": 1, "m_Limits": {"min": -3, "max": 9, "bounciness": 0}, "m_UseMotor": 0}
    hinge |= {"m_UseSpring": 1, "m_Spring": {"spring": 8, "damper": 1}, "m_Motor": {"force": 1}}
    rig.add("HingeJoint", second, **held, **hinge)
    six = {f"m_{kind}{axis}Motion": 1 for kind in ("", "Angular") for axis in "XYZ"}
    six |= {f"m_{x}Limit": {"limit": 9} for x in ("Linear", "HighAngularX", "AngularY", "AngularZ")}
    six |= {"m_XDrive": {"positionSpring": 5}, "m_TargetRotation": (0, 0, 0, 1), "m_SwapBodies": 0}
    rig.add("ConfigurableJoint", second, **held, **six, m_SecondaryAxis=(0, 1, 0))
    rig.add("FixedJoint", first)
    return [arm.text, scene.text, rig.text]
