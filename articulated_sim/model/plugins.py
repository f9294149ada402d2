"""What a file asks of a simulator's plugins, which the ROS node and the bridge honour."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields

_MAKER = re.compile(r"^(lib)?((gz|ign|ignition)[-_](sim|gazebo)?\d*|gazebo(_ros)?)?")


@dataclass(frozen=True)
class Plugin:
    """One ``<plugin>`` of Gazebo's, as it is written. The engine does not act on it.

    Attributes:
        filename: Its library, such as ``gz-sim-diff-drive-system``.
        name: Its label, or its class.
        settings: Each innermost element's path and text, such as ``("ros/namespace", "left")``.
        prefix: What `place` has put before the names of the links and joints that it gives.
    """

    filename: str
    name: str = ""
    settings: tuple[tuple[str, str], ...] = ()
    _: KW_ONLY
    prefix: str = ""

    def __post_init__(self) -> None:
        fields = Fields(self)
        for field in "filename", "name", "prefix":
            fields.part(field, str)
        fields.parts("settings", tuple, list)
        for pair in self.settings:
            if [type(item) for item in pair] != [str, str]:
                raise fields.error(f"settings holds {pair!r}. Give pairs of texts, in a list.")
        fields.store("settings", tuple(map(tuple, self.settings)))

    @property
    def kind(self) -> str:
        """Its library without what differs between Gazebo's releases, such as ``diffdrive``."""
        name = _MAKER.sub("", self.filename.rpartition("/")[2].lower())
        return re.sub(r"(-system)?(\.so)?$|[-_]", "", name)
