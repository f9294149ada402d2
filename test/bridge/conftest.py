import threading
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest

import articulated_sim as asim
from articulated_sim.bridge.catalog import make_codec
from articulated_sim.bridge.server import Bridge
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.scene import Scene
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.settings import Settings
from benchmarks.support.unity_client import Client


class Served(NamedTuple):
    bridge: Bridge
    endpoint: Endpoint
    log: list
    stack: ExitStack

    def connect(self, **options):
        return self.stack.enter_context(Client(self.bridge.port, **options))


@contextmanager
def playing(player):
    thread = threading.Thread(target=player.run)
    thread.start()
    try:
        yield
    finally:
        player.stop()
        thread.join()


@pytest.fixture(scope="session")
def driven_arm():
    return asim.with_drives(asim.load("arm"))


@pytest.fixture
def serve(driven_arm):
    """`serve()` starts a bridge on a free port; by default of the arm, in 20 ms lock-step ticks."""
    with ExitStack() as stack:

        def start(model=driven_arm, *, paused=True, namespace="/", robot=None, **settings):
            sim, log = asim.Simulation(model), []
            sim.compile()
            live = Runner(DynamicPlant(sim))
            live.paused = paused
            settings = Settings(**{"steps_per_call": 20, "publish_rate": 50.0, **settings})
            scene = Scene(live, robot and [robot])
            endpoint = Endpoint(
                live, make_codec(), settings, scene=scene, namespace=namespace, warn=log.append
            )
            bridge = stack.enter_context(Bridge(endpoint, port=0))
            stack.enter_context(playing(endpoint.player))
            return Served(bridge, endpoint, log, stack)

        yield start
