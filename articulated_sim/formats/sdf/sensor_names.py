"""The topics and frames of a ``<sensor>``, which each release of Gazebo names in its own way."""

from __future__ import annotations

from collections.abc import Collection

from articulated_sim.formats.sdf.tags import Tag


def plugin_of(sensor: Tag) -> Tag:
    return next(sensor.all("plugin"), sensor["plugin"])


def _first(tag: Tag, *names: str) -> str:
    """Return the first text of children with these names, whatever their XML namespace."""
    texts = {x.tag.rpartition("}")[2].rpartition(":")[2]: x.text or "" for x in tag.element}
    found = (texts.get(name, "").strip() for name in names)
    return next((text for text in found if text and not text.startswith("__default")), "")


def _remappings(plugin: Tag) -> dict[str, str]:
    rules = (rule.text.partition(":=") for rule in plugin["ros"].all("remapping", "argument"))
    return {old: new for old, _, new in rules if new}


def _joined(*names: str) -> str:
    """Join names as ROS does: an absolute one drops those before it."""
    whole = ""
    for name in filter(None, names):
        whole = name if name[0] == "/" or not whole else f"{whole.rstrip('/')}/{name}"
    return whole


def _in_namespace(plugin: Tag, name: str) -> str:
    return name and _joined(plugin["ros/namespace"].text or plugin["robotNamespace"].text, name)


def frame_id(sensor: Tag) -> str:
    """Return the frame that its messages name, or nothing."""
    own = _first(sensor, "frame_id", "gz_frame_id", "ignition_frame_id")
    return (own or _first(plugin_of(sensor), "frame_name", "frameName")).lstrip("/")


def topic(sensor: Tag) -> str:
    """Return the topic of a sensor that has one, or nothing."""
    plugin = plugin_of(sensor)
    remapped = next(iter(_remappings(plugin).values()), "")
    classic = _in_namespace(plugin, remapped or _first(plugin, "topicName", "bumperTopicName"))
    return classic or _first(sensor, "topic") or _first(sensor["contact"], "topic")


def camera_topics(sensor: Tag, camera: Tag, images: Collection[str], eye: str) -> dict[str, str]:
    """Return the topics of a `Camera` with those images. `eye` names one of several."""
    if not (plugin := plugin_of(sensor)):
        base, info = _first(sensor, "topic"), _first(camera, "camera_info_topic")
        both = len(images) > 1 and bool(base)
        folder = base if both else base.rpartition("/")[0]
        return {
            "topic": f"{base}/image" if both else base * ("depth" not in images),
            "depth_topic": f"{base}/depth_image" if both else base * ("depth" in images),
            "info_topic": info or (base and _joined(folder, "camera_info")),
            "points_topic": f"{base}/points" if base and "depth" in images else "",
        }
    prefix = _first(plugin, "camera_name", "cameraName") or sensor.get("name")
    remappings = _remappings(plugin)

    def named(key: str, default: str) -> str:
        name = _joined(prefix, eye, _first(plugin, key) or default)
        return _in_namespace(plugin, remappings.get(name, remappings.get(f"~/{default}", name)))

    deep = "depth" in images
    return {
        "topic": named("imageTopicName", "image_raw"),
        "depth_topic": named("depthImageTopicName", "depth/image_raw") * deep,
        "info_topic": named("cameraInfoTopicName", "camera_info"),
        "points_topic": named("pointCloudTopicName", "points") * deep,
    }
