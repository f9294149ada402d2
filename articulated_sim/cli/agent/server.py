"""The MCP server: each method of `Tools` is a tool, described by its signature and docstring."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from articulated_sim import __version__
from articulated_sim.cli.agent.answers import plain
from articulated_sim.cli.agent.tools import Tools
from articulated_sim.errors import ArticulationError

_INSTRUCTIONS = (
    "Analyses a robot or a closed-loop mechanism. Call load first; the other tools work on that "
    "model, from the pose in which jog or reach left it. Units are SI and radians, z is up, and "
    "quaternions are x, y, z, w. Null stands for unlimited or undetermined. No tool writes a file."
)


def make_server() -> MCPServer:
    """Return a server with no model loaded."""
    server = MCPServer(
        "articulated-sim", version=__version__, instructions=_INSTRUCTIONS, log_level="WARNING"
    )
    tools, turn = Tools(), threading.Lock()
    posing = (tools.load, tools.jog, tools.reach, tools.identify)
    for tool in (*posing, tools.inspect, tools.holding_forces, tools.size, tools.simulate):
        hints = ToolAnnotations(
            read_only_hint=tool not in posing, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(_served(tool, turn), description=inspect.getdoc(tool), annotations=hints)
    return server


def _served(tool: Callable[..., Any], turn: threading.Lock) -> Callable[..., Any]:
    @functools.wraps(tool)
    def call(**arguments: Any) -> Any:
        with turn:  # the SDK answers calls on several threads
            try:
                return plain(tool(**arguments))
            except ArticulationError as error:
                raise ToolError(str(error)) from error

    return call
