"""Print, as JSON, where libsdformat puts every part of some files. It runs in a Python of its own.

python libsdformat.py MODEL_FOLDER FILE...
"""

import json
import sys
from pathlib import Path

import sdformat
from gz import math  # noqa: F401  (it makes the poses known)


def matrix(pose):
    return [
        pose.x(),
        pose.y(),
        pose.z(),
        pose.rot().x(),
        pose.rot().y(),
        pose.rot().z(),
        pose.rot().w(),
    ]


def each(owner, kind):
    return [getattr(owner, f"{kind}_by_index")(i) for i in range(getattr(owner, f"{kind}_count")())]


def parts(model, pose, prefix, out):
    for link in each(model, "link"):
        inertial = link.inertial()
        own, moi = pose * link.semantic_pose().resolve(), inertial.moi()
        out["links"][prefix + link.name()] = {
            "pose": matrix(own),
            "mass": inertial.mass_matrix().mass(),
            "center": matrix(inertial.pose())[:3],
            "inertia": [[moi(i, j) for j in range(3)] for i in range(3)],
            "shapes": {
                f"{kind} {shape.name()}": matrix(shape.semantic_pose().resolve())
                for kind in ("collision", "visual")
                for shape in each(link, kind)
                if shape.geometry().type().name not in ("PLANE", "HEIGHTMAP", "EMPTY")
            },
        }
    for joint in each(model, "joint"):
        axis = joint.axis(0).resolve_xyz("") if joint.axis(0) else None
        ends = joint.resolve_parent_link(), joint.resolve_child_link()
        out["joints"][prefix + joint.name()] = {
            "ends": [None if end == "world" else prefix + end for end in ends],
            "pose": matrix(pose * joint.semantic_pose().resolve("__model__")),
            "axis": axis and [axis.x(), axis.y(), axis.z()],
        }
    for inner in each(model, "model"):
        parts(inner, pose * inner.semantic_pose().resolve(), f"{prefix}{inner.name()}::", out)


def read(models, path):
    config, root, out = sdformat.ParserConfig(), sdformat.Root(), {"links": {}, "joints": {}}
    config.add_uri_path("model://", models)
    config.set_find_callback(lambda uri: str(Path(path).parent / uri))
    root.load(path, config)
    if root.world_count():
        for model in each(root.world_by_index(0), "model"):
            parts(model, model.semantic_pose().resolve(), f"{model.name()}::", out)
    else:
        parts(root.model(), root.model().semantic_pose().resolve(), "", out)
    return out


def attempt(models, path):
    try:
        return read(models, path)
    except Exception as error:
        return {"error": str(error)}


if __name__ == "__main__":
    print(f"\n{json.dumps({path: attempt(sys.argv[1], path) for path in sys.argv[2:]})}")
