"""The topics and frames of a ``<sensor>``, which each release of Gazebo names in its own way."""

from __future__ import annotations

from collections.abc import Collection

from articulated_sim.formats.plugins import read_plugin
from articulated_sim.formats.sdf.tags import Tag

_DEFAULT_TOPICS = {"raysensor": "~/out", "imusensor": "~/out", "bumper": "bumper_states"}


def plugin_of(sensor: Tag) -> Tag:
    return next(sensor.all("plugin"), sensor["plugin"])


def _first(tag: Tag, *names: str) -> str:
    """Return the first text of children with these names, whatever their XML namespace."""
    texts = {x.tag.rpartition("}")[2].rpartition(":")[2]: x.text or "" for x in tag.element}
    found = (texts.get(name, "").strip() for name in names)
    return next((text for text in found if text and not text.startswith("__default")), "")


def _joined(*names: str) -> str:
    """Join names as ROS does: an absolute one drops those before it."""
    whole = ""
    for name in filter(None, names):
        whole = name if name[0] == "/" or not whole else f"{whole.rstrip('/')}/{name}"
    return whole


def _in_namespace(plugin: Tag, name: str) -> str:
    name = plugin.get("name") + name[1:] if name.startswith("~") else name
    return name and _joined(plugin["ros/namespace"].text or plugin["robotNamespace"].text, name)


def _remapped(plugin: Tag, *names: str) -> str:
    """Return the new name of one of these topics, however a rule spells the old one."""
    own = {_in_namespace(plugin, name).lstrip("/") for name in names}
    for rule in plugin["ros"].all("remapping", "argument"):
        old, _, new = map(str.strip, rule.text.partition(":="))
        if new and _in_namespace(plugin, old).lstrip("/") in own:
            return _in_namespace(plugin, new)
    return ""


def frame_id(sensor: Tag) -> str:
    """Return the frame that its messages name, or nothing."""
    own = _first(sensor, "frame_id", "gz_frame_id", "ignition_frame_id")
    return (own or _first(plugin_of(sensor), "frame_name", "frameName")).lstrip("/")


def topic(sensor: Tag) -> str:
    """Return the topic of a sensor that has one, or nothing."""
    plugin = plugin_of(sensor)
    default = _DEFAULT_TOPICS.get(read_plugin(plugin.element).kind, "")
    name = _first(plugin, "topicName", "bumperTopicName") or default
    classic = _remapped(plugin, "~/out", "wrench", name, default) or _in_namespace(plugin, name)
    return classic or _first(sensor, "topic") or _first(sensor["contact"], "topic")


def camera_topics(sensor: Tag, camera: Tag, images: Collection[str], eye: str) -> dict[str, str]:
    """Return the topics of a `Camera` with those images. `eye` names one of several."""
    if not (plugin := plugin_of(sensor)):
        base = _first(sensor, "topic")
        info = _first(camera, "camera_info_topic") or _first(sensor, "camera_info_topic")
        both = len(images) > 1 and bool(base)
        folder = base if both else base.rpartition("/")[0]
        return {
            "topic": f"{base}/image" if both else base * ("depth" not in images),
            "depth_topic": f"{base}/depth_image" if both else base * ("depth" in images),
            "info_topic": info or (base and _joined(folder, "camera_info")),
            "points_topic": f"{base}/points" if base and "depth" in images else "",
        }
    prefix = _first(plugin, "camera_name", "cameraName") or sensor.get("name")

    def named(key: str, default: str) -> str:
        name = _joined(prefix, eye, _first(plugin, key) or default)
        return _remapped(plugin, name, f"~/{default}") or _in_namespace(plugin, name)

    deep = "depth" in images
    return {
        "topic": named("imageTopicName", "image_raw"),
        "depth_topic": named("depthImageTopicName", "depth/image_raw") * deep,
        "info_topic": named("cameraInfoTopicName", "camera_info"),
        "points_topic": named("pointCloudTopicName", "points") * deep,
    }
